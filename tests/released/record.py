"""Records a release's stored data and HTTP responses in a new directory beside this file.

Install the release into an environment of its own, and run from this checkout:

    python -m tests.released.record SCHEMA RELEASED_CHECKOUT RELEASED_ENVIRONMENT

Add to `Recorder` whatever that release stores for the first time.
"""

import json
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.released import snapshot
from tests.stack import PostgresServer, Stack, get_json_or_fail

# No worker can be stopped between two small parts, so the release's own steps are called: one
# part is mined and stored, and the next is claimed by a worker that then dies.
MINE_ONE_PART_SCRIPT = """
import runpy, sys
runpy.run_path(sys.argv[1])  # The command's script makes its packages importable.
from app.container import ServiceContainer
from app.settings import Settings
from worker.task_runner import claim_next_task, run_task
container = ServiceContainer(Settings())
run_task(container, claim_next_task(container, "mining", "dead-worker"))
claim_next_task(container, "mining", "dead-worker")
"""
MEALS = [
    ["tea", "milk", "honey"],
    ["bread", "butter"],
    ["pasta", "basil", "crème fraîche"],
    ["tea", "bread"],
]
RULE_PARAMETERS = {"min_count": 6, "min_confidence": 0.6}


def write_sources(directory):
    rng = random.Random(1)

    def generate_baskets(count):
        for _ in range(count):
            meals = rng.sample(MEALS, 2)
            yield list(dict.fromkeys(meals[0] + [i for i in meals[1] if rng.random() < 0.3]))

    def generate_order_lines(count, first_order=0):
        yield "order_id,date,country,item,price"
        for order, basket in enumerate(generate_baskets(count), first_order):
            order_fields = f"{1001 + order},2024-0{1 + order % 3}-{10 + order % 17}"
            country = rng.choice(["France", "Norway"])
            yield from (
                f"{order_fields},{country},{item},{len(item) * 0.35:.2f}" for item in basket
            )

    def randomize_case(basket):
        return [rng.choice([str.upper, str.title, str.lower])(item) for item in basket]

    directory.mkdir(parents=True)
    for name, lines in {
        "baskets.csv": map(",".join, generate_baskets(40)),
        "orders.csv": generate_order_lines(30),
        "cases.csv": (",".join(randomize_case(basket)) for basket in generate_baskets(30)),
        "later.csv": generate_order_lines(24),
        "broken.csv": ["tea,milk", 'bread,"butter'],
        "overlapping.csv": generate_order_lines(12, first_order=25),
        "next.csv": generate_order_lines(8, first_order=40),
        "last.csv": generate_order_lines(6, first_order=50),
        "catalog.csv": [
            "item,name,aisle",
            *(f"{item},Fine {item},aisle {i}" for i, meal in enumerate(MEALS[:3]) for item in meal),
        ],
        "table.csv": ["age,plan", *(f"{18 + i},{'AB'[i > 14]}" for i in range(30))],
    }.items():
        (directory / name).write_text("".join(f"{line}\n" for line in lines))


def copy_examples(checkout, directory):
    shutil.copytree(checkout / "examples", directory / "examples")
    (directory / "docs").mkdir()
    for page in [checkout / "README.md", *(checkout / "docs").glob("*.md")]:
        if blocks := [
            f"```{language}\n{code}```\n" for language, code in snapshot.extract_examples(page)
        ]:
            (directory / "docs" / page.name).write_text("\n".join(blocks))


class Recorder:
    def __init__(self, stack, sources):
        self.stack = stack
        self.sources = sources
        self.ids = {}
        self.requests = {}

    def create(self, name, url, wait, key=None, **request):
        headers = {"headers": {"Idempotency-Key": key}} if key else {}
        self.requests[name] = {"method": "POST", "url": url, **request, **headers}
        resource = get_json_or_fail(
            snapshot.send_request(self.stack, self.sources, self.requests[name], wait=wait)
        )
        self.ids[name] = resource["id"]
        if url == "/v1/mine":
            self.ids[f"{name}_dataset"] = resource["dataset_id"]

    def upload(self, name, file, wait=60, key=None, **options):
        self.create(name, "/v1/datasets", wait, key, file=file, data=options)

    def submit_job(self, name, dataset, wait=60, key=None, **parameters):
        body = {"dataset_id": self.ids[dataset], **parameters}
        self.create(name, "/v1/jobs", wait, key, json=body)

    def derive(self, name, parent, action, wait=60, key=None, file=None, **options):
        """Make a dataset from `parent` by `action`: append, catalog or reread."""
        body = {"file": file, "data": options} if file else {"json": options}
        self.create(
            name, f"/v1/datasets/{self.ids.get(parent, parent)}/{action}", wait, key, **body
        )

    def store_derived(self):
        self.upload("first_night", "orders.csv", alias="orders")
        replace_options = {"file": "overlapping.csv", "repeated_keys": "replace", "keep_days": 70}
        self.derive("appended", "@orders", "append", key="an append", **replace_options)
        self.derive("cataloged", "@orders", "catalog", key="a catalog", file="catalog.csv")
        self.derive("reread", "cataloged", "reread", key="a reread", ignore_columns=["country"])
        self.upload("unkept", "orders.csv", keep_source=False)
        self.derive("unkept_appended", "unkept", "append", file="next.csv")
        self.upload("binned", "table.csv", layout="table")
        comparison_parameters = {
            "where": {"country": ["France"]},
            "baseline": "rest",
            "value": True,
        }
        level_parameters = {"levels": ["item", "aisle"], "min_count": 4, "max_size": 2}
        self.submit_job(
            "compared", "cataloged", min_confidence=0.6, **comparison_parameters, **level_parameters
        )
        self.submit_job("per_item", "cataloged", alias="shop", per_item=3, holdout=0.2, min_count=2)
        self.submit_job("predicted", "binned", predict=["plan"], min_count=3)
        for name in ("rules", "compared", "predicted"):
            get_json_or_fail(self.stack.client.get(f"/v1/jobs/{self.ids[name]}/highlights"))

    def store_finished(self):
        stack = self.stack
        # With no worker yet, invalid requests are accepted now and fail later.
        self.upload("failed_dataset", "broken.csv", wait=0)
        self.upload("baskets", "baskets.csv", wait=0, key="an upload")
        self.submit_job("failed", "baskets", wait=0, include=["teas"])
        self.submit_job("canceled", "baskets", wait=0, min_count=2)
        get_json_or_fail(stack.client.post(f"/v1/jobs/{self.ids['canceled']}/cancel"))

        worker = stack.start_worker()
        stack.wait_until_ready()
        self.upload("long", "orders.csv")
        self.upload("folded", "cases.csv", key="an upload with options", fold_case=True)
        self.submit_job("rules", "baskets", key="a job", min_improvement=0.01, **RULE_PARAMETERS)
        self.submit_job("split", "long", parts=3, min_support=0.2, target="closed")
        self.submit_job("count_only", "baskets", min_count=2, count_only=True)
        self.submit_job("folded_rules", "folded", include=["TEA"], **RULE_PARAMETERS)
        form = {"min_support": "0.25", "max_size": 2}
        self.create("mine", "/v1/mine", 60, "a mine", file="orders.csv", data=form)
        get_json_or_fail(stack.client.get(f"/v1/datasets/{self.ids['baskets']}/thresholds"))
        self.store_derived()
        worker.popen.terminate()
        worker.popen.wait(60)

    def store_unfinished(self):
        stack = self.stack
        self.submit_job("in_flight", "baskets", wait=0, parts=3, **RULE_PARAMETERS)
        self.submit_job("queued", "long", wait=0, top_k=10, min_size=2, min_confidence=0.8)
        self.upload("waiting", "later.csv", wait=0)
        self.submit_job("behind_waiting", "waiting", wait=0, min_count=5)
        self.derive("queued_append", "@orders", "append", wait=0, file="next.csv")
        self.derive("second_queued_append", "@orders", "append", wait=0, file="last.csv")
        stack.server.popen.terminate()
        stack.server.popen.wait(60)
        command = [
            Path(stack.program).with_name("python"),
            "-P",
            "-c",
            MINE_ONE_PART_SCRIPT,
            stack.program,
        ]
        subprocess.run(
            command, env=stack.environment | {"BASKETRIE_LEASE_SECONDS": "5"}, check=True
        )
        # These rows hold the host name, and would expire after an hour anyway.
        stack.execute_sql("DELETE FROM workers")

    def iter_requests(self, name):
        """Yield the requests that read one dataset or job."""
        if self.ids[name].startswith("ds_"):
            url = f"/v1/datasets/{self.ids[name]}"
            yield {"url": url}
            yield {"url": f"{url}/items", "params": {"limit": 5}}
            yield {"url": f"{url}/items", "params": {"q": "CRÈ"}}
            yield build_post_request(f"{url}/explain", antecedent=["tea"], consequent=["milk"])
            if name == "baskets":
                yield {"url": f"{url}/thresholds"}
                for sides in (["milk"], ["honey"]), (["milk", "tea"], ["honey"]):
                    rule = dict(zip(("antecedent", "consequent"), sides, strict=True))
                    yield build_post_request(f"{url}/explain", job_id=self.ids["rules"], **rule)
            return
        url = f"/v1/jobs/{self.ids[name]}"
        yield {"url": url}
        yield {"url": f"{url}/itemsets", "params": {"limit": 7}}
        yield {"url": f"{url}/rules", "params": {"limit": 7}}
        yield {"url": f"{url}/metrics"}
        tea = "TEA" if name == "folded_rules" else "tea"
        if name in ("rules", "folded_rules", "split"):
            yield {"url": f"{url}/itemsets", "params": {"contains": tea, "min_size": 2}}
            yield {"url": f"{url}/itemsets", "params": {"sort": "size", "min_count": 9}}
            yield {"url": f"{url}/rules", "params": {"consequent": tea, "sort": "conviction"}}
            yield build_post_request(f"{url}/recommendations", items=[tea, "bread", "soap"])
        if name in ("rules", "compared", "predicted"):
            yield {"url": f"{url}/highlights"}
        if name == "compared":
            yield {"url": f"{url}/changes", "params": {"kind": "rules"}}
            yield {"url": f"{url}/itemsets", "params": {"sort": "value", "contains": "tea"}}
        if name == "per_item":
            yield build_post_request("/v1/jobs/@shop/recommendations", items=["tea"], fill=True)
        if name == "rules":
            yield {"url": f"{url}/rules", "params": {"antecedent": "pasta", "min_lift": 1.5}}
            yield build_post_request(
                f"{url}/recommendations", items=["basil"], sort="improvement", limit=1
            )
            for form in ("csv", "jsonl", "parquet", "fimi", "spmf", "pmml"):
                yield {"url": f"{url}/itemsets/export", "params": {"format": form}}
                yield {"url": f"{url}/rules/export", "params": {"format": form, "contains": "milk"}}

    def record_exchanges(self, name):
        return [
            {"request": request, "answer": snapshot.fetch_normalized_response(self.stack, request)}
            for request in self.iter_requests(name)
        ]

    def record(self, directory):
        stack = self.stack
        stack.use_key(stack.create_key("shop"))
        stack.start_server()
        self.store_finished()
        finished = list(self.ids)
        self.store_unfinished()
        snapshot.dump_state(stack, directory)
        stack.run_command("backup", str(directory.absolute() / "backup"))

        jobs = ", ".join(f"'{self.ids[name]}'" for name in finished if "job_" in self.ids[name])
        queries = [
            f"SELECT * FROM jobs WHERE id IN ({jobs}) ORDER BY id",
            f"SELECT * FROM run_metrics WHERE job_id IN ({jobs}) ORDER BY job_id",
            f"SELECT * FROM itemsets WHERE job_id IN ({jobs}) ORDER BY job_id, position",
            f"SELECT * FROM rules WHERE job_id IN ({jobs}) ORDER BY job_id, position",
        ]
        sql = {query: snapshot.query_rows(stack, query) for query in queries}

        # The release resumes from the dump, which shows how the unfinished work should end.
        stack.start_worker()
        stack.start_server()
        stack.wait_until_ready()
        for name in ("in_flight", "queued", "behind_waiting"):
            assert stack.wait_for_job(self.ids[name])["status"] == "succeeded"
        get_json_or_fail(
            stack.client.get(f"/v1/datasets/{self.ids['second_queued_append']}?wait=60")
        )
        recorded = {
            "key": stack.key,
            "webhook_secret": get_json_or_fail(stack.client.get("/v1/webhook-secret"))["secret"],
            "ids": self.ids,
            "requests": self.requests,
            "finished": {name: self.record_exchanges(name) for name in finished},
            "unfinished": {
                name: self.record_exchanges(name) for name in self.ids if name not in finished
            },
            "sql": sql,
        }
        (directory / "answers.json").write_text(format_json(recorded) + "\n")


def build_post_request(url, **body):
    return {"method": "POST", "url": url, "json": body}


def format_json(value, indent=""):
    """Return `value` as JSON with one line for each row."""
    text = json.dumps(value, ensure_ascii=False)
    inner_indent = indent + " "
    if isinstance(value, list) and len(text) > 200:
        return (
            "[\n"
            + ",\n".join(inner_indent + format_json(element, inner_indent) for element in value)
            + "]"
        )
    if isinstance(value, dict) and "}, " in text:
        lines = (
            f"{inner_indent}{json.dumps(name)}: {format_json(element, inner_indent)}"
            for name, element in value.items()
        )
        return "{\n" + ",\n".join(lines) + "}"
    return text


def main(schema, checkout, environment):
    directory = Path(__file__).parent / schema
    program = Path(environment, "bin/basketrie").absolute()
    write_sources(directory / "sources")
    copy_examples(Path(checkout), directory)
    postgres = PostgresServer()
    try:
        for database, server in (("sqlite", None), ("postgresql", postgres)):
            with tempfile.TemporaryDirectory() as temporary_directory:
                stack = Stack(Path(temporary_directory), server, program=program)
                try:
                    if not server:
                        stack.add_broker()  # An embedded worker would leave nothing waiting.
                    Recorder(stack, directory / "sources").record(directory / database)
                finally:
                    stack.close()
    finally:
        postgres.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
