"""The API's memory is bounded for any row length and any number of concurrent requests."""

import contextlib
import io
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import psutil
import pytest

from tests.service.conftest import assert_problem, make_single_basket_file
from tests.stack import get_json_or_fail, wait_until


def make_overlapping_baskets(basket_count, shared_item_count):
    """Return baskets that each lack one item, so every subset of them has a closed itemset."""
    shared_items = [f"shared item {item}" for item in range(shared_item_count)]
    rows = (
        [*shared_items, *(f"own {n}" for n in range(basket_count) if n != index)]
        for index in range(basket_count)
    )
    return "\n".join(map(",".join, rows)).encode()


def test_long_rows_are_sent_in_bounded_pages_and_chunks(new_stack):
    stack = new_stack("embedded").start()
    basket_count = 13
    dataset = stack.upload(
        make_overlapping_baskets(basket_count, 1000), layout="baskets", header=False
    )
    url = f"/v1/jobs/{stack.mine(dataset, min_count=1, target='closed')['id']}/itemsets"

    def fetch_response_size(query):
        with stack.client.stream("GET", url + query) as response:
            return sum(map(len, response.raise_for_status().iter_raw()))

    exports = [
        f"/export?format={export_format}"
        for export_format in ("csv", "jsonl", "parquet", "spmf&sort=size")
    ]
    queries = 2 * exports + 4 * ["?limit=10000", "?limit=10000&sort=size"]
    memory_samples = []
    with ThreadPoolExecutor(16) as pool:
        sizes = [pool.submit(fetch_response_size, query) for query in queries]

        def sample_memory_and_check_done():
            memory = psutil.Process(stack.server.popen.pid).memory_info()
            memory_samples.append(memory.rss - memory.shared)
            return all(size.done() for size in sizes)

        wait_until(sample_memory_and_check_done, 200)
    assert max(memory_samples) < 600 * 2**20
    assert sizes[0].result() > 100 * 2**20 > 10 * max(size.result() for size in sizes[8:])

    for query in ({}, {"sort": "size"}):
        rows = stack.get_all_pages(url, limit=10_000, min_count=10, **query)
        export = stack.client.get(
            f"{url}/export", params=query | {"format": "parquet", "min_count": 10}
        )
        assert rows == pl.read_parquet(io.BytesIO(export.content)).to_dicts()
        assert len(rows) == 1 + 13 + 78 + 286


@pytest.mark.slow
def test_lists_of_large_jobs_and_long_labels_are_paginated_completely(stack):
    dataset = stack.upload(make_single_basket_file(3500), layout="baskets", header=False)
    ids = [stack.mine(dataset, min_count=1, count_only=True)["id"] for _ in range(4)]
    assert len(stack.client.get("/v1/jobs").content) < 6_000_000
    assert [job["id"] for job in stack.get_all_pages("/v1/jobs")] == ids[::-1]
    labels = "\n".join(f"{'é' * 900}{item},a" for item in range(6000)).encode()
    url = (
        f"/v1/datasets/{stack.upload(labels, layout='baskets', header=False, confirmed=True)}/items"
    )
    assert len(get_json_or_fail(stack.client.get(f"{url}?limit=10000"))["data"]) < 6001
    assert len({row["item"] for row in stack.get_all_pages(url, limit=10_000)}) == 6001


@pytest.mark.needs_processes
def test_unread_exports_are_limited_and_do_not_block_pages(embedded):
    job = embedded.mine(embedded.upload(make_single_basket_file(19)), min_count=1)
    url = f"/v1/jobs/{job['id']}/itemsets"
    with contextlib.ExitStack() as open_exports:
        for _ in range(32):
            assert open_exports.enter_context(
                embedded.client.stream("GET", f"{url}/export")
            ).is_success
        assert_problem(embedded.client.get(f"{url}/export"), 429, "too_many_exports")
        assert get_json_or_fail(embedded.client.get(f"{url}?sort=size"))["data"]
    wait_until(lambda: embedded.client.get(f"{url}/export?max_size=1").is_success)
