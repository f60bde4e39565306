"""`basketrie mine`: validates the command line, then reads and mines files with no server."""

import atexit
import inspect
import json
import os
import shlex
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from app.cli.errors import escape_control_characters
from app.cli.mine_options import (
    OutputFlags,
    extract_fields,
    format_flag,
    get_option_name,
    iter_option_parameters,
)
from app.startup import suspend_gc
from miner.errors import AmbiguousFileError, InvalidParametersError
from miner.ingest.options import CatalogOptions, MergeOptions, ReadingOptions
from miner.parameters import Engine, MiningParameters
from miner.text_format import format_column_names, format_count
lazy from miner.warmup import warm_up

_MAX_LISTED_READINGS = 4
_FORMATS_BY_EXTENSION = {
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".fimi": "fimi",
    ".dat": "fimi",
    ".spmf": "spmf",
    ".pmml": "pmml",
    ".xml": "pmml",
    ".xlsx": "xlsx",
}


def build_command() -> typer.Typer:
    """Return `mine` as a command, with an option for each field in place of `**option_values`."""
    *declared_parameters, _ = inspect.signature(mine).parameters.values()
    signature = inspect.Signature([*declared_parameters, *iter_option_parameters()])
    vars(mine)["__signature__"] = signature
    cli = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    cli.command()(mine)
    return cli


def mine(
    files: Annotated[
        list[Path],
        typer.Argument(help="One file of transactions or several, or - for standard input."),
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A file, in the format of its extension.")
    ] = None,
    output_format: Annotated[
        str | None, typer.Option("--format", help="csv, jsonl, parquet, xlsx, fimi, spmf or pmml.")
    ] = None,
    catalog: Annotated[
        Path | None,
        typer.Option(
            help="A table of the items' names and categories.", rich_help_panel="Catalogue"
        ),
    ] = None,
    threads: Annotated[int | None, typer.Option(min=1, help="Default: all processors.")] = None,
    **option_values: Any,
) -> None:
    """Mine frequent itemsets or, with --min-confidence, rules. Several files are read as one.

    A terminal gets the highlights and a table of the first rows, and a pipe gets CSV. With
    --baseline, the rows are what has changed.
    """
    catalog_fields = extract_fields(CatalogOptions, option_values)
    if catalog_fields and catalog is None:
        flag = format_flag(get_option_name(CatalogOptions, next(iter(catalog_fields))))
        raise InvalidParametersError(f"{flag} needs --catalog.")
    read_fields = extract_fields(ReadingOptions, option_values)
    merge_fields = extract_fields(MergeOptions, option_values)
    mining_fields = extract_fields(MiningParameters, option_values)
    mining_fields["engine"] = extract_fields(Engine, option_values)
    parameters = MiningParameters.parse(mining_fields)
    output_format = _resolve_format(output_format, output)
    _validate_destination(output, output_format, [*files, catalog] if catalog else files)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Exit silently under `| head`.

    with suspend_gc():
        from app.cli.mine_output import OutputOptions
        from app.cli.mine_runner import run_and_write
        from miner.api import read
        from miner.runtime.kernel_cache import is_warm

    output_options = OutputOptions.from_flags(
        extract_fields(OutputFlags, option_values), output, output_format, files[0].name
    )
    console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)
    with _show_progress_bar(console) as report_progress:
        if not is_warm():
            report_progress("Compiling the engine (first run only)", None)
            warm_up()
        report_progress("Reading", None)
        try:
            sources = [sys.stdin.buffer if os.fspath(file) == "-" else file for file in files]
            transactions = read(sources, **read_fields, **merge_fields)
        except AmbiguousFileError as error:
            sys.exit(f"basketrie: {_format_ambiguity(error)}")
        if catalog is not None:
            transactions = transactions.with_catalog(catalog, **catalog_fields)
        result = run_and_write(transactions, parameters, output_options, threads, report_progress)
    if result.renderable:
        Console().print(result.renderable)
    if console.is_terminal or result.is_empty:
        console.print(
            f"{format_count(len(transactions), 'transaction[|s]')}, "
            f"{format_count(transactions.item_count, 'item[|s]')}. "
            f"{escape_control_characters(result.summary)}"
        )
    for message in result.messages:
        console.print(message)
    for note in transactions.notes:
        console.print(f"Note: {escape_control_characters(note['detail'])}")
    atexit.register(_skip_teardown)


def _resolve_format(output_format: str | None, output: Path | None) -> str | None:
    """Return `--format`, else the format of the extension of `output`, else None."""
    if output_format is None and output is not None:
        output_format = _FORMATS_BY_EXTENSION.get(output.suffix.lower(), "unknown")
    if output_format not in (None, *_FORMATS_BY_EXTENSION.values()):
        raise InvalidParametersError(
            "Unknown output format. Pass an --output that ends in one of "
            f"{' '.join(_FORMATS_BY_EXTENSION)}, or set --format to such a format."
        )
    return output_format


def _validate_destination(
    output: Path | None, output_format: str | None, input_paths: list[Path]
) -> None:
    if output is not None:
        if output.exists() and any(path.exists() and output.samefile(path) for path in input_paths):
            raise InvalidParametersError(
                f"--output {output} would overwrite the input. Pass another file."
            )
    elif sys.stdout is None:
        raise InvalidParametersError("Standard output is closed. Pass -o FILE.")
    elif output_format == "xlsx" and sys.stdout.isatty():
        raise InvalidParametersError("--format xlsx cannot be written to a terminal. Pass -o FILE.")


def _skip_teardown() -> None:
    """Exit without finalizing modules, which would take a tenth of a small run's time."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    os._exit(0)


def _format_ambiguity(error: AmbiguousFileError) -> str:
    """Return the error's cause, and each candidate reading with the flags that select it."""
    # Without a `cause` fact, the detail contains no JSON options and serves as it is.
    headline = error.facts.get("cause", error.detail)
    if "cause" in error.facts and error.facts.get("columns"):
        headline += f" The columns are {format_column_names(error.facts['columns'])}."
    lines = [headline]
    for reading in error.facts["readings"][:_MAX_LISTED_READINGS]:
        lines += ["", f"{reading['meaning']}."]
        if "preview" in reading:
            scope = "" if reading["is_whole"] else " in the file's first part"
            first_basket = ", ".join(map(str, reading["preview"]))
            lines.append(
                f"  Baskets{scope}: {reading['transaction_count']:,}. "
                f"Items: {reading['item_count']:,}. First: {first_basket}"
            )
        lines.append(f"  Add: {shlex.join(_iter_arguments(reading['options']))}")
    return "\n".join(map(escape_control_characters, lines))


def _iter_arguments(options: dict[str, Any]) -> Iterator[str]:
    """Yield the command-line arguments that set `options`."""
    for name, value in options.items():
        if isinstance(value, bool):
            yield format_flag(name if value else f"no_{name}")
            continue
        for element in value if isinstance(value, list) else [value]:
            yield format_flag(name)
            yield json.dumps(element) if isinstance(element, dict) else str(element)


@contextmanager
def _show_progress_bar(console: Console) -> Iterator[Callable[[str, float | None], None]]:
    """Yield a function that sets the description, and the completed fraction if it is known."""
    progress = Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=False,
    )
    with progress:
        task = progress.add_task("", total=None)

        def report_progress(description: str, fraction: float | None) -> None:
            total = None if fraction is None else 1
            progress.update(task, description=description, total=total, completed=fraction)

        yield report_progress
