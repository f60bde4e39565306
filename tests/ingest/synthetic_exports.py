"""Generates synthetic exports of known baskets, in many layouts and dialects."""

import csv
import io
import random
from collections import Counter
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

# Column names: order, item, item list, date, customer, quantity, price and location.
LOCALIZED_HEADERS = [
    "Order ID,Product,Products,Order Date,Customer,Quantity,Unit Price,Country",
    "receipt_no,item_name,items,date,customer_id,qty,price,region",
    "Belegnummer,Artikelbezeichnung,Artikel,Datum,Kundennummer,Menge,Einzelpreis,Land",
    "N° de commande,Désignation,Produits,Date,Client,Qté,Prix,Pays",
    "id_pedido,nombre_producto,productos,fecha,cliente,cantidad,precio,ciudad",
    "no_faktur,nama_barang,daftar_barang,tanggal,pelanggan,jumlah,harga,kota",
    "Номер чека,Товар,Товары,Дата,Клиент,Количество,Цена,Город",
    "订单号,商品名称,商品列表,日期,客户,数量,单价,城市",
]
MEANINGLESS_HEADERS = [
    "zork,blip,blips,wug,fep,dax,toma,kiki",
    "A,B,C,D,E,F,G,H",
    "f1,f2,f3,f4,f5,f6,f7,f8",
]
PRICE_NAMES = ["price_unit", "Valor Unitário", "items.price", "Price (EUR)", "Prix unitaire"]
LINE_TOTAL_NAMES = ["Line Total", "Net Sales", "sales_value", "Gesamtpreis", "Importe", "Amount"]
ORDER_TOTAL_NAMES = ["Order Total", "Total", "Rechnungsbetrag", "order_amount"]
COST_NAMES = ["Unit Cost", "Tax", "discount_amount", "Einkaufspreis", "list_price"]
TIME_NAMES = ["events.ts", "created_at", "Timestamp", "InvoiceDate", "Bestelldatum"]
LATER_DATE_NAMES = ["warranty_end_date", "Ship By", "shipping_limit_date", "Lieferdatum", "Due"]
CUSTOMER_DATE_NAMES = ["Member since", "signup_date", "Geburtsdatum", "enrolled"]
WORDS = [
    "tea",
    "jam",
    "oat",
    "fig",
    "rye",
    "nut",
    "soy",
    "egg",
    "ham",
    "rice",
    "salt",
    "soap",
    "leek",
    "plum",
    "kale",
    "lime",
    "cod",
    "gin",
]
VOCABULARIES = [
    WORDS[:8],
    [f"{kind} {word}" for word in WORDS for kind in ("Fresh", "Dried", "Organic")],
    [f"SKU-{number:04}" for number in range(7, 900, 3)],
    [str(number) for number in range(10_003, 12_000, 17)],
    ["牛奶", "面包", "鸡蛋", "苹果", "茶", "大米", "豆腐", "白菜", "酸奶", "啤酒"],
]
TITLES = [
    ["Sales of March, north shop"],
    ["Bericht vom 03.04.2026", ""],
    ["# exported by the till"],
]
FOOTERS = [["", "Printed on 4 April 2026"], ["# end"], ["Rows exported: 123"]]
LAYOUTS = ["long", "long", "long", "baskets", "numbered", "lists", "one_hot", "table"]


class SyntheticExport(NamedTuple):
    content: bytes
    baskets: list[list[str]]  # sorted
    has_meaningful_names: bool
    traits: list[str]
    total_value: Decimal | None
    time_range: dict[str, datetime] | None


class ExportBuilder:
    def __init__(self, seed):
        self.random = generator = random.Random(seed)
        self.layout = generator.choice(LAYOUTS)
        self.traits = []
        self.total_value = None
        self.time_range = None
        self.customers = None
        self.has_meaningful_names = generator.random() < 0.7
        self.names = generator.choice(
            LOCALIZED_HEADERS if self.has_meaningful_names else MEANINGLESS_HEADERS
        ).split(",")
        self.labels = generator.choice(VOCABULARIES)
        if self.layout == "one_hot":
            self.labels = self.labels[: generator.choice([4, 10, 40])]
        row_count = generator.choice([5, 8, 15, 40, 200, 1200, 5000])
        basket_count = max(row_count // 3, 3) if self.layout == "long" else row_count
        weights = [1 / (rank + 2) for rank in range(len(self.labels))]
        self.baskets = [
            list(dict.fromkeys(generator.choices(self.labels, weights, k=generator.randint(1, 6))))
            for _ in range(basket_count)
        ]
        self.baskets[1] = generator.sample(self.labels[:4], 3)
        self.baskets[2] = generator.sample(self.labels[:4], 2)
        pattern = generator.choice(["{}", "T{}", "#{}", "INV-{:06}"])
        first_id = generator.choice([1, 536_001])
        self.ids = [pattern.format(first_id + n) for n in range(basket_count)]

    def draw_trait(self, trait, probability):
        """Enable `trait` with the given `probability`, and return whether it is enabled."""
        is_enabled = self.random.random() < probability
        if is_enabled:
            self.traits.append(trait)
        return is_enabled

    def build_attribute_columns(self):
        """Return a random set of per-transaction columns, keyed by column name."""
        generator = self.random
        basket_count = len(self.baskets)
        days = [date(2026, 3, 13) + timedelta(n * 9 // basket_count) for n in range(basket_count)]
        date_format = generator.choice(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y"])
        columns = {
            ("date", self.names[3]): [day.strftime(date_format) for day in days],
            ("customer", self.names[4]): [
                f"C{generator.randrange(100, 101 + basket_count // 2)}" for _ in days
            ],
            ("place", self.names[7]): [generator.choice(["North", "South", "East"]) for _ in days],
        }
        columns = {
            name: cells for (trait, name), cells in columns.items() if self.draw_trait(trait, 0.35)
        }
        self.customers = columns.get(self.names[4])
        if "date" in self.traits:
            times = [datetime(day.year, day.month, day.day) for day in days]
            if self.has_meaningful_names and self.draw_trait("timestamps", 0.3):
                times = [time + timedelta(minutes=n % 1400) for n, time in enumerate(times)]
                del columns[self.names[3]]
                columns[generator.choice(TIME_NAMES)] = [str(time) for time in times]
            self.time_range = {"first": min(times), "last": max(times)}
        return columns | self.build_decoy_dates(days, date_format)

    def build_decoy_dates(self, days, date_format):
        """Return columns of other dates than the sale's, which a name or the values give away."""
        generator = self.random
        columns = {}
        if self.draw_trait("later date", 0.25):
            name = generator.choice(LATER_DATE_NAMES) if self.has_meaningful_names else "glorp"
            delay = timedelta(generator.choice([3, 730]) if self.has_meaningful_names else 20_000)
            columns[name] = [(day + delay).strftime(date_format) for day in days]
        if self.has_meaningful_names and self.customers and self.draw_trait("customer date", 0.4):
            # Only the data shows what `enrolled` is, and that takes some customers who come again.
            name = generator.choice(CUSTOMER_DATE_NAMES[: 4 if len(days) > 30 else 3])
            columns[name] = [
                (date(2019, 1, 13) + timedelta(int(customer[1:]) * 37 % 900)).strftime(date_format)
                for customer in self.customers
            ]
        return columns

    def build_money_columns(self, lines, quantities):
        """Return columns of prices, totals and other amounts, and set `total_value`."""
        generator = self.random
        unit_prices = {item: Decimal(generator.randrange(45, 2000)) / 100 for item in self.labels}
        prices = [unit_prices[item] for _, item in lines]
        totals = [price * quantity for price, quantity in zip(prices, quantities, strict=True)]

        def choose_name(names, meaningless_name):
            return generator.choice(names) if self.has_meaningful_names else meaningless_name

        columns = {}
        price_name = choose_name([self.names[6]] * 4 + PRICE_NAMES, self.names[6])
        quantities_by_item = {}
        for (_, item), quantity in zip(lines, quantities, strict=True):
            quantities_by_item.setdefault(item, set()).add(abs(quantity))
        # Only an item that is bought in several quantities shows that a price is a line total.
        varied_count = sum(len(seen) > 1 for seen in quantities_by_item.values())
        if varied_count > 2 and self.draw_trait("total named as a price", 0.12):
            columns[price_name] = totals
        else:
            if self.draw_trait("price", 0.5):
                columns[price_name] = prices
            if self.draw_trait("line total", 0.35):
                if self.draw_trait("discounts", 0.3):
                    totals = [
                        round(total * generator.choice([10, 10, 9, 8]) / 10, 2) for total in totals
                    ]
                columns[choose_name(LINE_TOTAL_NAMES, "snark")] = totals
        if not columns:
            return {}
        self.total_value = sum(totals)
        if self.draw_trait("cost", 0.2):
            columns[choose_name(COST_NAMES, "wib")] = [round(price * 6 / 10, 2) for price in prices]
        if self.draw_trait("order total", 0.2):
            sums = Counter()
            for (n, _), total in zip(lines, totals, strict=True):
                sums[n] += total
            columns[choose_name(ORDER_TOTAL_NAMES, "zup")] = [sums[n] for n, _ in lines]
        prefix = generator.choice(["", "", "$"])
        return {
            name: [f"{prefix}{value:.2f}" for value in values] for name, values in columns.items()
        }

    def add_returns(self, lines, quantities):
        """Add returned lines, each in the transaction of its sale or in a credit note."""
        generator = self.random
        for index in sorted(generator.sample(range(len(lines)), len(lines) // 12), reverse=True):
            n, item = lines[index]
            is_credit_note = generator.random() < 0.5
            insertion_index = len(lines) if is_credit_note else index + 1
            lines.insert(insertion_index, (n - len(self.baskets) if is_credit_note else n, item))
            quantities.insert(insertion_index, -generator.randint(1, quantities[index]))

    def build_long_rows(self):
        generator = self.random
        attribute_columns = self.build_attribute_columns()
        lines = [(n, item) for n, basket in enumerate(self.baskets) for item in basket]
        has_quantities = self.draw_trait("quantity", 0.6)
        quantities = [int(generator.choice("111223")) if has_quantities else 1 for _ in lines]
        if has_quantities and self.draw_trait("returns", 0.4):
            self.add_returns(lines, quantities)
        is_shuffled = self.draw_trait("shuffled", 0.25)
        is_sparse = not is_shuffled and self.draw_trait("blank ids", 0.25)
        if is_shuffled:
            order = generator.sample(range(len(lines)), len(lines))
            lines = [lines[index] for index in order]
            quantities = [quantities[index] for index in order]
        key_visibility = [
            not (is_sparse and index and lines[index - 1][0] == n)
            for index, (n, _) in enumerate(lines)
        ]
        columns = {
            name: [
                cells[n] if is_key_visible else ""
                for (n, _), is_key_visible in zip(lines, key_visibility, strict=True)
            ]
            for name, cells in ({self.names[0]: self.ids} | attribute_columns).items()
        }
        # A negative index is a credit note, which has its sale's customer and date.
        columns[self.names[0]] = [
            f"C{key}" if key and n < 0 else key
            for (n, _), key in zip(lines, columns[self.names[0]], strict=True)
        ]
        columns[self.names[1]] = [item for _, item in lines]
        if has_quantities:
            columns[self.names[5]] = list(map(str, quantities))
        columns |= self.build_money_columns(lines, quantities)
        names = list(columns)
        if self.draw_trait("any order", 0.4):
            generator.shuffle(names)
        rows = list(map(list, zip(*map(columns.get, names), strict=True)))
        if self.names[5] in columns and self.draw_trait("total", 0.3):
            total = str(sum(map(int, columns[self.names[5]])))
            cells = [total if name == self.names[5] else "" for name in names]
            cells[cells.index("")] = generator.choice(["Total", "Summe", "合计"])
            rows.append(cells)
        return [names, *rows]

    def build_baskets_rows(self):
        self.has_meaningful_names = (
            True  # This layout has no header, so column names do not matter.
        )
        has_ids = not self.labels[0].isdigit() and self.draw_trait("ids", 0.3)
        return [
            [key, *basket] if has_ids else list(basket)
            for key, basket in zip(self.ids, self.baskets, strict=True)
        ]

    def build_numbered_rows(self):
        stem = self.names[1] if self.has_meaningful_names else "V"
        columns = {self.names[0]: self.ids} if self.draw_trait("ids", 0.6) else {}
        columns |= self.build_attribute_columns() if columns else {}
        width = max(map(len, self.baskets))
        rows = [
            [*(cells[n] for cells in columns.values()), *basket]
            for n, basket in enumerate(self.baskets)
        ]
        return [[*columns, *(f"{stem} {n + 1}" for n in range(width))], *rows]

    def build_lists_rows(self):
        delimiter = self.random.choice([",", ", ", ";", "|"])
        columns = (
            {self.names[0]: self.ids}
            | self.build_attribute_columns()
            | {self.names[2]: list(map(delimiter.join, self.baskets))}
        )
        return [list(columns), *map(list, zip(*columns.values(), strict=True))]

    def build_one_hot_rows(self):
        has_ids = self.draw_trait("ids", 0.6)
        self.has_meaningful_names |= not has_ids
        columns = {self.names[0]: self.ids} | self.build_attribute_columns() if has_ids else {}
        yes, no = self.random.choice([("1", "0"), ("1", ""), ("TRUE", "FALSE"), ("yes", "no")])
        used_labels = [
            label for label in self.labels if any(label in basket for basket in self.baskets)
        ]
        columns |= {
            label: [yes if label in basket else no for basket in self.baskets]
            for label in used_labels
        }
        rows = [list(columns), *map(list, zip(*columns.values(), strict=True))]
        if yes == "1" and has_ids and self.draw_trait("total", 0.4):
            word = self.random.choice(["Grand Total", "Gesamtergebnis", "Yhteensä"])
            sums = [
                str(cells.count("1")) if name in used_labels else ""
                for name, cells in columns.items()
            ]
            rows.append([word, *sums[1:]])
            if self.draw_trait("total column", 0.5):
                sizes = [word, *map(len, self.baskets), sum(map(len, self.baskets))]
                rows = [[*row, str(size)] for row, size in zip(rows, sizes, strict=True)]
        return rows

    def build_table_rows(self):
        values = [["S", "M", "L"], ["red", "blue", "green", "grey"], ["web", "shop"], list("01235")]
        names = (
            ["size", "colour", "channel", "visits"] if self.has_meaningful_names else self.names[:4]
        )
        names = names[: self.random.randint(2, 4)]
        rows = [
            [self.random.choice(choices) for choices in values[: len(names)]] for _ in self.baskets
        ]
        self.baskets = [list(map("=".join, zip(names, row, strict=True))) for row in rows]
        return [names, *rows]


def generate_export(seed):
    builder = ExportBuilder(seed)
    generator = builder.random
    rows = getattr(builder, f"build_{builder.layout}_rows")()
    title_rows = (
        [[line] if line else [] for line in generator.choice(TITLES)]
        if builder.draw_trait("title", 0.25)
        else []
    )
    footer_rows = (
        [[line] if line else [] for line in generator.choice(FOOTERS)]
        if builder.draw_trait("footer", 0.2)
        else []
    )
    rows = title_rows + rows + footer_rows
    if builder.draw_trait("padded", 0.3):
        width = max(map(len, rows))
        rows = [row + [""] * (width - len(row)) for row in rows]
    text = io.StringIO()
    csv.writer(text, delimiter=generator.choice(",,;\t")).writerows(rows)
    traits = [builder.layout, *builder.traits]
    return SyntheticExport(
        text.getvalue().encode(),
        sorted(map(sorted, builder.baskets)),
        builder.has_meaningful_names,
        traits,
        builder.total_value,
        builder.time_range,
    )
