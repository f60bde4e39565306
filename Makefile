PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-all compile check bench lock

run: .venv/.service
	@exec $(BIN)/basketrie serve $(ARGS)

PYTEST := $(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal

# The library with few generated examples, and the service in the test process.
test: compile
	BASKETRIE_TEST_TIER=fast $(PYTEST) -m "not slow" $(ARGS)

# Adds real processes, faults, installs, the browser, public data and the full example counts.
test-all: compile .venv/.generator
	$(PYTEST) $(ARGS)

compile: .venv/.dev
	$(BIN)/python -m compileall -q app basketrie miner worker
	$(BIN)/python -m miner.warmup

check: .venv/.dev node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/biome check --error-on-warnings

bench: .venv/.bench
	$(BIN)/python -m benchmarks.$(or $(NAME),engine) $(ARGS)

# Needs uv. The smaller sets take their versions from the larger.
LOCK := uv pip compile --quiet --universal --upgrade --python-version 3.15 --no-header --no-annotate
lock:
	$(LOCK) pyproject.toml --extra dev --extra bench -o requirements/bench.txt
	$(LOCK) pyproject.toml --extra dev -c requirements/bench.txt -o requirements/dev.txt
	$(LOCK) pyproject.toml -c requirements/bench.txt -o requirements/service.txt
	echo openapi-python-client | $(LOCK) - -o requirements/generator.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("Basketrie needs Python 3.15 or newer. Try: make PYTHON=python3.15")'
	$(PYTHON) -m venv .venv

# A test's client generator stands apart, as it would hold our httpx and Typer back.
.venv/.generator: requirements/generator.txt | $(BIN)/python
	$(BIN)/python -m venv .venv/generator
	.venv/generator/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	@touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --silent

# The peer `implicit` is built from source, and the benchmarks use no graphics card.
.venv/.bench: export IMPLICIT_DISABLE_CUDA = 1

.venv/.%: requirements/%.txt pyproject.toml | $(BIN)/python
	@echo "Installing into .venv; the first time takes a minute or two."
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r $< -e .
	@touch $@
