"""Aliases: names such as `@orders` that move to the latest dataset or job that requested them.

Requests for an alias get a sequence number (`alias_turn`), so their order depends on no clock.
`table` is `datasets` or `jobs`, and a `reference` is an id or an `@alias`.
"""

import functools
import re
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.db.database import Database
from app.db.tables import aliases, datasets, jobs
from app.problems import ProblemError, make_not_found_error
from app.repositories.records import DatasetRecord, JobRecord
from app.schemas.aliases import AliasKind, AliasTarget
from app.schemas.common import ALIAS_PATTERN

_ID_PATTERN = re.compile(r"[a-z]+_[0-9a-f]{26}")
_ALIAS_KINDS: dict[sa.Table, AliasKind] = {datasets: "dataset", jobs: "job"}

type _Operand = str | sa.BindParameter[str]


class _ParsedReference(NamedTuple):
    is_alias: bool
    value: str  # the alias name or the id; empty, which matches no row, if it is malformed


def parse_alias_name(reference: str) -> str | None:
    return reference[1:] if reference.startswith("@") else None


def _parse_reference(reference: str) -> _ParsedReference:
    name = parse_alias_name(reference)
    if name and re.fullmatch(ALIAS_PATTERN, name):
        return _ParsedReference(is_alias=True, value=name)
    row_id = reference if _ID_PATTERN.fullmatch(reference) else ""
    return _ParsedReference(is_alias=False, value=row_id)


def _select_target(table: sa.Table, owner: _Operand, name: _Operand) -> sa.Select[Any]:
    kind = _ALIAS_KINDS[table]
    return sa.select(aliases.c[f"{kind}_id"]).filter_by(owner=owner, name=name, kind=kind)


def _match_row(
    table: sa.Table, owner: _Operand, value: _Operand, *, is_alias: bool
) -> sa.ColumnElement[bool]:
    if is_alias:
        return table.c.id == _select_target(table, owner, value).scalar_subquery()
    return (table.c.id == value) & (table.c.owner == owner)


def _match_requests(table: sa.Table, owner: str, name: str) -> sa.ColumnElement[bool]:
    return (table.c.owner == owner) & (table.c.alias == name)


def match_reference(table: sa.Table, owner: str, reference: str) -> sa.ColumnElement[bool]:
    """Match the owner's row that has this id or this `@alias`."""
    is_alias, value = _parse_reference(reference)
    return _match_row(table, owner, value, is_alias=is_alias)


def match_target_or_pending(table: sa.Table, owner: str, name: str) -> sa.ColumnElement[bool]:
    """Match the alias's target, and the unfinished rows that request the alias."""
    requests = sa.select(table.c.id).where(_match_requests(table, owner, name)).correlate(None)
    return table.c.id.in_(sa.union_all(requests, _select_target(table, owner, name)))


@functools.cache
def _build_id_query(table: sa.Table, *, is_alias: bool) -> sa.Select[Any]:
    condition = _match_row(table, sa.bindparam("owner"), sa.bindparam("value"), is_alias=is_alias)
    return sa.select(table.c.id).where(condition)


def fetch_referenced_id(database: Database, table: sa.Table, owner: str, reference: str) -> str:
    """Return the id of the referenced row, or "" if there is none. The query is built only once."""
    is_alias, value = _parse_reference(reference)
    query = _build_id_query(table, is_alias=is_alias)
    rows = database.fetch_all(query, {"owner": owner, "value": value})
    return str(rows[0].id) if rows else ""


def select_newest(table: sa.Table, owner: str, reference: str) -> sa.Select[Any]:
    """Select the referenced row or, for an alias with pending requests, the latest of those."""
    is_alias, value = _parse_reference(reference)
    is_target = _match_row(table, owner, value, is_alias=is_alias)
    if not is_alias:
        return table.select().where(is_target)
    query = table.select().where(match_target_or_pending(table, owner, value))
    return query.order_by(is_target, table.c.alias_turn.desc()).limit(1)


def select_aliases(owner: str) -> sa.Select[Any]:
    return aliases.select().filter_by(owner=owner).order_by(aliases.c.name, aliases.c.kind)


def make_reference_error(kind: str, reference: str) -> ProblemError:
    if parse_alias_name(reference) is None:
        return make_not_found_error(kind)
    condition = "is ready" if kind == "dataset" else "succeeds"
    detail = (
        f"No {kind} has this alias. An alias is assigned when its {kind} {condition}; "
        f"GET /v1/{kind}s lists yours."
    )
    return ProblemError(404, f"{kind}_not_found", detail)


def allocate_sequence_number(
    connection: sa.Connection, table: sa.Table, owner: str, name: str | None
) -> int | None:
    """Return the `alias_turn` of a new request for the alias, or None if `name` is None."""
    if name is None:
        return None
    query = sa.select(sa.func.max(table.c.alias_turn)).where(_match_requests(table, owner, name))
    return int(connection.scalar(query) or 0) + 1


def claim_alias(
    connection: sa.Connection, table: sa.Table, record: DatasetRecord | JobRecord
) -> None:
    """Move the requested alias to a finished row, superseding even unfinished earlier requests."""
    if record.alias is not None:
        _move_alias(connection, table, record.owner, record.alias, record.id, record.alias_turn)


def assign_alias(
    connection: sa.Connection, table: sa.Table, owner: str, name: str, target_id: str
) -> AliasTarget:
    """Point an alias at a finished row, superseding all earlier requests, and return the alias."""
    _check_no_pending_dataset(connection, table, owner, name)
    kind = _ALIAS_KINDS[table]
    sequence_number = allocate_sequence_number(connection, table, owner, name)
    update = table.update().filter_by(id=target_id).values(alias=name, alias_turn=sequence_number)
    if not connection.execute(update).rowcount:
        raise make_not_found_error(kind)
    _move_alias(connection, table, owner, name, target_id, sequence_number)
    query = select_aliases(owner).filter_by(name=name, kind=kind)
    return AliasTarget.model_validate(connection.execute(query).one())


def delete_alias(connection: sa.Connection, owner: str, name: str, kind: AliasKind | None) -> None:
    """Delete the alias of one `kind`, or of both if None, and cancel the requests for it."""
    tables = [
        table
        for table, table_kind in _ALIAS_KINDS.items()
        if kind in (None, table_kind) and connection.scalar(_select_target(table, owner, name))
    ]
    if not tables:
        detail = f"You have no alias named {name!r}. GET /v1/aliases lists yours."
        raise ProblemError(404, "alias_not_found", detail)
    for table in tables:
        _check_no_pending_dataset(connection, table, owner, name)
        sequence_number = allocate_sequence_number(connection, table, owner, name)
        _release_alias(connection, table, owner, name, sequence_number)


def _check_no_pending_dataset(
    connection: sa.Connection, table: sa.Table, owner: str, name: str
) -> None:
    """Protect a pending append: without its alias, later appends would not include its file."""
    pending = sa.select(table.c.id).where(
        _match_requests(table, owner, name), table.c.status == "reading"
    )
    if dataset_id := connection.scalar(pending.limit(1)):
        detail = (
            f"The alias {name!r} is about to move to {dataset_id}, which is still being read. "
            "Wait for that dataset, or delete it."
        )
        raise ProblemError(409, "dataset_not_ready", detail, {"Retry-After": "1"})


def _move_alias(
    connection: sa.Connection,
    table: sa.Table,
    owner: str,
    name: str,
    target_id: str,
    sequence_number: int | None,
) -> None:
    _release_alias(connection, table, owner, name, sequence_number)
    kind = _ALIAS_KINDS[table]
    target = {f"{kind}_id": target_id}
    connection.execute(aliases.insert().values(owner=owner, name=name, kind=kind, **target))


def _release_alias(
    connection: sa.Connection, table: sa.Table, owner: str, name: str, sequence_number: int | None
) -> None:
    """Remove the alias from its target, and from the requests before `sequence_number`."""
    kind = _ALIAS_KINDS[table]
    connection.execute(aliases.delete().filter_by(owner=owner, name=name, kind=kind))
    # A row that has a second alias reports that one, and any request for it supersedes the row.
    second_alias = sa.select(sa.func.min(aliases.c.name)).where(
        aliases.c[f"{kind}_id"] == table.c.id
    )
    update = table.update().where(
        _match_requests(table, owner, name), table.c.alias_turn < sequence_number
    )
    connection.execute(update.values(alias=second_alias.scalar_subquery(), alias_turn=0))
