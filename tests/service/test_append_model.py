"""A state machine of uploads, appends, rereads and catalogues, with common defects in the files.

Each step matches a dictionary of orders, or is rejected and leaves the dataset unchanged.
"""

import itertools
from collections import Counter
from dataclasses import replace
from datetime import timedelta

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from tests.conftest import IS_FAST_TIER
from tests.datasets.nights import (
    PRICES,
    change_keys,
    encode_lines,
    export_orders,
    format_lines,
    generate_night,
)
from tests.stack import get_json_or_fail

DAY_FIRST = "%d/%m/%Y %H:%M:%S"
ORDER_COUNT = 12
FIRST_DAY_INDEX = 10  # 30 January: it determines the date order, and February is then ambiguous
URL = "/v1/datasets/@model"
FILE_DEFECTS = ["year", "one month-first row", "month-first file", "restarted ids", "subtotals"]


def export_with_defect(orders, defect, earlier_orders):
    lines = format_lines(orders, DAY_FIRST)
    match defect:
        case "year":
            lines[3] = lines[3].replace("/2026", "/2062")
        case "one month-first row":
            lines[-1] = format_lines(orders, "%m/%d/%Y %H:%M:%S")[-1]
        case "month-first file":
            lines = format_lines(orders, "%m/%d/%Y %H:%M:%S")
        case "restarted ids":
            renumbered = zip(orders, earlier_orders, strict=False)
            lines = format_lines([replace(new, key=old.key) for new, old in renumbered], DAY_FIRST)
        case "subtotals":
            lines += [
                f"{order.key},{order.time:{DAY_FIRST}},Subtotal,1,9,{order.country}"
                for order in orders
            ]
    return encode_lines(lines)


class AppendMachine(RuleBasedStateMachine):
    def __init__(self, stack, outcomes):
        super().__init__()
        self.stack = stack
        self.outcomes = outcomes
        self.day_indices = itertools.count(FIRST_DAY_INDEX)
        self.orders = {}
        self.written_keys = {}  # by order key: as the last file wrote it
        self.names = {}
        self.file_count = 0

    def post_file(self, path, content, **form):
        form = {name: value for name, value in form.items() if value is not None}
        return self.stack.client.post(f"{path}?wait=60", files={"file": content}, data=form)

    def apply_append(self, orders, keep_days=None, key_format="{}"):
        self.written_keys |= {order.key: key_format.format(order.key) for order in orders}
        self.orders |= {order.key: order for order in orders}
        self.orders = {key: order for key, order in self.orders.items() if order.quantity}
        newest_time = max(order.time for order in self.orders.values())
        oldest_time = newest_time - timedelta(days=keep_days or 999)
        self.orders = {key: order for key, order in self.orders.items() if order.time > oldest_time}
        self.file_count += 1

    def generate_next_night(self):
        return generate_night(next(self.day_indices), ORDER_COUNT)

    @initialize(encoding=st.sampled_from(["utf-8", "cp1252"]), is_confirmed=st.booleans())
    def upload(self, encoding, is_confirmed):
        self.encoding = encoding
        orders = self.generate_next_night()
        form = {"encoding": encoding, "confirmed": is_confirmed, "quantity_column": "quantity"}
        file = export_orders(orders, DAY_FIRST, encoding)
        get_json_or_fail(self.post_file("/v1/datasets", file, alias="model", **form))
        self.apply_append(orders)

    @rule(
        overlap_count=st.sampled_from([0, 3, ORDER_COUNT]),
        policy=st.sampled_from([None, "replace", "replace", "merge"]),
        key_format=st.sampled_from(["{}", "{}.0", "0{}"]),
        is_voiding=st.booleans(),
        encoding=st.sampled_from(["utf-8", "utf-8-sig", None]),
        keep_days=st.sampled_from([None, 2, 365]),
    )
    def append_night(self, overlap_count, policy, key_format, is_voiding, encoding, keep_days):
        overlap = list(self.orders.values())[::-1][:overlap_count]
        if is_voiding and overlap:
            overlap[0] = replace(overlap[0], quantity=0)
        orders = overlap + self.generate_next_night()
        file = export_orders(
            change_keys(orders, key_format.format), DAY_FIRST, encoding or self.encoding
        )
        response = self.post_file(f"{URL}/append", file, repeated_keys=policy, keep_days=keep_days)
        assert response.status_code == (422 if overlap and policy != "replace" else 201), (
            response.text
        )
        self.outcomes[response.status_code] += 1
        if response.is_success:
            self.apply_append(orders, keep_days, key_format)

    @rule(defect=st.sampled_from(FILE_DEFECTS), policy=st.sampled_from([None, "replace", "merge"]))
    def append_defective_night(self, defect, policy):
        orders = self.generate_next_night()
        earlier_orders = change_keys(self.orders.values(), self.written_keys.get)
        file = export_with_defect(orders, defect, earlier_orders)
        response = self.post_file(f"{URL}/append", file, repeated_keys=policy, keep_days=365)
        assert response.status_code in (201, 422), response.text
        self.outcomes[defect] += response.status_code == 422
        if response.is_success:  # as on 2 February, when both date orders agree
            self.apply_append(orders)

    @rule(options=st.sampled_from([{}, {"missing_values": None}, {"item_column": "item"}]))
    def reread(self, options):
        get_json_or_fail(self.stack.client.post(f"{URL}/reread?wait=60", json=options))

    @rule(items=st.sets(st.sampled_from(list(PRICES)), min_size=4), version=st.integers(1, 9))
    def add_catalog(self, items, version):
        names = {item: f"Fine {item} {version}" for item in sorted(items)}
        rows = "".join(f"{item},{name}\n" for item, name in names.items())
        file = f"item,name\n{rows}".encode()
        get_json_or_fail(
            self.post_file(f"{URL}/catalog", file, item_column="item", name_column="name")
        )
        self.names |= names

    @invariant()
    def check_dataset_matches_model(self):
        orders = self.orders.values()
        dataset = get_json_or_fail(self.stack.client.get(URL))
        times = [order.time.isoformat() for order in orders]
        assert dataset["transaction_count"] == len(orders)
        assert dataset["total_value"] == float(sum(order.value for order in orders))
        assert dataset["time_range"] == {"first": min(times), "last": max(times)}
        assert len(dataset["files"]) == self.file_count
        countries = next(entry for entry in dataset["attributes"] if entry["name"] == "country")
        assert {entry["value"]: entry["count"] for entry in countries["commonest"]} == Counter(
            order.country for order in orders
        )
        item_counts = Counter(item for order in orders for item in order.items)
        rows = self.stack.get_all_pages(f"{URL}/items")
        assert {row["item"]: (row["count"], row.get("name")) for row in rows} == {
            item: (count, self.names.get(item)) for item, count in item_counts.items()
        }


def test_each_step_matches_the_model_or_changes_nothing(embedded):
    outcomes = Counter()
    machine_settings = settings(
        max_examples=8 if IS_FAST_TIER else 15,
        stateful_step_count=8,
        phases=[Phase.generate],
    )
    run_state_machine_as_test(lambda: AppendMachine(embedded, outcomes), settings=machine_settings)
    assert outcomes[201] and outcomes[422] and any(outcomes[defect] for defect in FILE_DEFECTS)
