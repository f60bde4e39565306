"""Infers a column's role from its name, in several languages and within longer names."""

import functools
import re
from typing import NamedTuple

from miner.ingest.columns import normalize_column_name

PRICE_WORDS = (
    "price preis prix precio prezzo preco prijs pris$ cena harga fiyat цена 单价 价格 価格"
)
# The first role with a matching word wins: `order_date` is a time, not a transaction.
# Words are stems without accents. A word that ends in $ must match completely.
_WORDS_BY_ROLE = {
    "time": "date datum fecha data$ day$ tag$ time zeit heure hora$ ora$ tijd tanggal tarih дата "
    "время 日期 时间 日付 날짜 ts$ at$",
    "store": "store shop$ branch till$ filiale magasin tienda loja kasse магазин 门店 店舗 sheet$",
    "void": "void storn cancel(?!l?able) annul anulad deleted",
    "quantity": "qty quantity quant qte$ qt$ qtd qta$ cant$ cantidad units$ count$ menge anzahl "
    "stuck$ stk$ pcs$ aantal antal ilosc adet$ miktar jumlah количество кол$ 数量 個数 수량",
    "money": f"{PRICE_WORDS} amount betrag montant importe valor value total summe cost revenue "
    "umsatz turnover vlr$ amt$ netto$ brutto$ dollars$ sales(?!.(?:order|invoice|receipt))$ "
    "сумма 金额 金額",
    "other": "status type categor kategor group class brand size colou?r rating score country "
    "region city hour dow$ weekday reorder position priority channel method mode$ discount rabatt "
    "remise descuento profit margin tax$ lat$ lon$ lng$ itude$ temp balance delta change 类别",
    "item": "item produ prod$ goods?$ sku$ artic artik artigo stock$ stockcode ware$ prodott "
    "drug$ barang urun towar descri bezeichnung designation libelle товар продукт 商品 产品 品名 "
    "상품",
    "transaction": "transa trans$ txn trx tx$ tid$ order invoice basket receipt bill$ ticket "
    "cart$ session purchase sale$ bestell rechnung beleg bon$ auftrag commande factur faktur "
    "fattur fatur pedido ordine scontrino compra venda venta zamowien paragon siparis заказ чек "
    "订单 交易 注文 伝票 주문 거래",
    "person": "customer cust$ member user client visitor patient shopper kunden?$ klant klient "
    "pelanggan клиент 客户 顧客 고객",
    "id": "id$ uuid$ index$ row$ unnamed$ no$ nr$ key$ ref$ number$ code$",
}
# Words that may accompany a role's word without changing the meaning of the name.
_FILLER_PATTERN = re.compile(
    r"ids?|num(?:ber|mer|ero)?|cod(?:e|igo|ice)?|kode|key|ref|nam(?:es?|a)|naam|"
    r"nom(?:bre|e|or)?|nazwa|title|labels?|list|sets?|desc|bought|purchased|ordered|sold|lines?|net|"
    r"sales|level|d[aeiou]l?|номер|название|наименование|编?号|番号|名称?|번호|명|\d+|no|nr|n$|^n"
)
# Further such words for some roles, besides those of a transaction or an item.
_QUALIFIER_PATTERNS = {
    "time": re.compile(r"created|placed|events?|local|utc|\b(?:of|on)\b"),
    "quantity": re.compile(r"total|\bsum of\b"),
    "money": re.compile(
        r"unit\w*|each|per|gesamt|ext(?:ended)?|sub|gross|brutt?o|netto|liquido|paid|final|"
        r"\b(?:sum of|in|eur|usd|gbp|chf|ht|ttc)\b"
    ),
    "void": re.compile(r"\b(?:is|on)\b|flag"),
}
_ITEM_NAME_PATTERN = (
    r"name|naam|title|descri|bezeich|designation|libelle|nom(bre|e)?(de|du|$)|назван|наимен|名|명"
)
# Power BI prefixes each column with its table, whose name says nothing about the column.
_FACT_TABLE_PATTERN = re.compile(r"(?i)^\w*(?:sales|orders|transactions)\[(?=.+\]$)")
_NUMBERED_NAME_PATTERN = re.compile(r"(\D*)(\d{1,9})")
_WORD_PATTERN = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\dA-Z_]*")


@functools.cache
def _compile_role_pattern(words: str) -> re.Pattern[str]:
    full_words = "|".join(word[:-1] for word in words.split() if word.endswith("$")) or "(?!)"
    stems = "|".join(word for word in words.split() if not word.endswith("$")) or "(?!)"
    ending = r"\w{0,5}\b|\w{0,4}?(?=nummer|name|naam|bezeich|code)"  # as in `Artikelnummer`
    return re.compile(rf"(?:{stems})(?:{ending})?|\b(?:{full_words})(?=(?:id|no|nr|nummer)?\b)")


_PATTERNS_BY_ROLE = {role: _compile_role_pattern(words) for role, words in _WORDS_BY_ROLE.items()}


class ColumnRole(NamedTuple):
    name: str | None = None
    is_exact: bool = False  # whether the column name means only this role, as `Order No` does


@functools.lru_cache(maxsize=4096)
def _split_words(name: str) -> str:
    words = _WORD_PATTERN.findall(_FACT_TABLE_PATTERN.sub("", name[:60]))
    return " ".join(map(normalize_column_name, words))


def has_word(name: str, words: str) -> bool:
    """Check a column name for any of `words`, which are written as in `_WORDS_BY_ROLE`."""
    return bool(_compile_role_pattern(words).search(_split_words(name)))


@functools.lru_cache(maxsize=4096)
def detect_role(name: str) -> ColumnRole:
    words = _split_words(name)
    for role, pattern in _PATTERNS_BY_ROLE.items():
        if pattern.search(words):
            remainder = pattern.sub("", words)
            if role in _QUALIFIER_PATTERNS or role == "store":
                remainder = _PATTERNS_BY_ROLE["transaction"].sub("", remainder)
            if role in ("store", "quantity", "money", "void"):
                remainder = _PATTERNS_BY_ROLE["item"].sub("", remainder)
            if role in _QUALIFIER_PATTERNS:
                remainder = _QUALIFIER_PATTERNS[role].sub("", remainder)
            return ColumnRole(role, not _FILLER_PATTERN.sub("", remainder.replace(" ", "")))
    return ColumnRole()


def is_store_column(name: str) -> bool:
    return detect_role(name) == ("store", True)


def is_name_column(name: str) -> bool:
    """Check for a name such as `Description` or `product_name`, but not `customer_name`."""
    is_named = re.search(_ITEM_NAME_PATTERN, normalize_column_name(name[:60]))
    return bool(is_named) and detect_role_name(name) in ("item", None)


def detect_role_name(name: str) -> str | None:
    return detect_role(name).name


def find_numbered_columns(names: list[str]) -> list[int]:
    """Return the columns named like `Item 1`, `Item 2`, …, unless other columns outnumber them."""
    columns_by_stem: dict[str, dict[int, int]] = {}
    for index, name in enumerate(names):
        if match := _NUMBERED_NAME_PATTERN.fullmatch(normalize_column_name(name[:60])):
            columns_by_stem.setdefault(match[1], {})[int(match[2])] = index
    series = [
        (stem, columns)
        for stem, columns in columns_by_stem.items()
        if len(columns) > 1 and min(columns) <= 1 and max(columns) - min(columns) < len(columns)
    ]
    stem, columns = max(series, key=lambda pair: len(pair[1]), default=("", {}))
    is_tail = len(columns) > 2 and min(columns.values()) == len(names) - len(columns)
    is_dominant = is_tail or 2 * len(columns) >= len(names) or detect_role_name(stem) == "item"
    return [columns[suffix] for suffix in sorted(columns)] if is_dominant else []


def get_name_stem(name: str) -> str | None:
    """Return `item` for `Item 3`, and None for a name that does not end in a number."""
    match = _NUMBERED_NAME_PATTERN.fullmatch(normalize_column_name(name[:60]))
    return match[1] if match else None
