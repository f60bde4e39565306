"""Declares the commands. Each imports its dependencies when it runs, so that `--help` is fast."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from app.startup import suspend_gc
lazy from app.cli.errors import format_error
lazy from app.queue.embedded_workers import WorkerLauncher

cli = typer.Typer(
    help="Exact frequent itemset and rule mining: as a service, or straight from a file.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
keys = typer.Typer(help="Manage API keys.", no_args_is_help=True)
cli.add_typer(keys, name="keys")


@cli.command()
def serve(
    context: typer.Context,
    host: Annotated[
        str, typer.Option(help="Any non-loopback address requires API keys.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[
        int, typer.Option(min=1, max=256, help="API processes. More than one needs a broker.")
    ] = 1,
) -> None:
    """Run the API. With no broker set, a worker runs inside it."""
    with suspend_gc():
        from app.cli import server

    server.run_server(host, port, workers, launch_worker=context.obj)


@cli.command("worker")
def run_worker(
    concurrency: Annotated[
        int | None,
        typer.Option(min=1, help="Concurrent jobs, which share the processors. Default 1."),
    ] = None,
    check: Annotated[
        bool,
        typer.Option(
            "--check", help="Only report, by exit status, whether a worker is alive on this host."
        ),
    ] = False,
) -> None:
    """Run a Celery worker."""
    with suspend_gc():
        from app.cli import workers

    if check:
        workers.check_workers()
    else:
        workers.run_workers(concurrency)


@cli.command()
def migrate() -> None:
    """Migrate the database to the latest schema."""
    with suspend_gc():
        from app.cli import admin

    admin.run_migrations()


@cli.command("backup")
def create_backup(
    directory: Annotated[Path, typer.Argument(help="A new or empty directory.")],
) -> None:
    """Back up the database and the files. The service may keep running."""
    with suspend_gc():
        from app.cli import backups

    backups.run_backup(directory)


@cli.command("restore")
def restore_backup(
    directory: Annotated[Path, typer.Argument(help="The output of basketrie backup.")],
) -> None:
    """Restore a backup into an empty database and its store. The service must be stopped."""
    with suspend_gc():
        from app.cli import backups

    backups.run_restore(directory)


@keys.command("create")
def create_key(
    name: Annotated[
        str, typer.Argument(help="The owner. Keys with the same name share their data.")
    ],
) -> None:
    """Create a key and print it. It cannot be shown again."""
    with suspend_gc():
        from app.cli import admin

    admin.create_key(name)


@keys.command("list")
def list_keys() -> None:
    """List the keys' ids and owners."""
    with suspend_gc():
        from app.cli import admin

    admin.list_keys()


@keys.command("revoke")
def revoke_key(key_id: str) -> None:
    """Revoke a key, with immediate effect."""
    with suspend_gc():
        from app.cli import admin

    admin.revoke_key(key_id)


@cli.command(
    context_settings={
        "allow_extra_args": True,
        "ignore_unknown_options": True,
        "help_option_names": [],
    }
)
def mine(context: typer.Context) -> None:
    """Mine a file, with no server."""
    with suspend_gc():
        from app.cli import mine_command

    mine_command.build_command()(context.args, prog_name="basketrie mine")


def main(launch_worker: WorkerLauncher) -> None:
    try:
        cli(obj=launch_worker)
    except Exception as error:
        sys.exit(f"basketrie: {format_error(error)}")
