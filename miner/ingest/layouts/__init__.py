"""Parses the rows of a raw table into transactions, with one parser for each layout."""

from typing import Any

from miner.ingest.layouts.base import LayoutParser
from miner.ingest.layouts.narrow import ListColumnParser, LongParser
from miner.ingest.layouts.wide import BasketsParser, OneHotParser, TableParser
from miner.ingest.plan import Plan


def get_parser_class(plan: Plan) -> type[LayoutParser[Any]]:
    match plan.layout:
        case "baskets":
            return BasketsParser if plan.is_wide else ListColumnParser
        case "long":
            return LongParser
        case "one_hot":
            return OneHotParser
        case _:
            return TableParser
