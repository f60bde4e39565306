"""Lists, assigns and deletes an owner's aliases."""

from app.db.tables import datasets, jobs
from app.repositories import aliases, listings
from app.schemas.aliases import AliasKind, AliasRequest, AliasTarget
from app.services.context import OwnerContext


def list_aliases(context: OwnerContext, *, offset: int, limit: int) -> list[AliasTarget]:
    return listings.fetch_aliases(context.database, context.owner, offset=offset, limit=limit)


def assign_alias(context: OwnerContext, name: str, request: AliasRequest) -> AliasTarget:
    if request.job_id is not None:
        table = jobs
        target_id = context.get_succeeded_job(request.job_id).id
    else:
        table = datasets
        target_id = context.get_ready_dataset(str(request.dataset_id)).id
    with context.database.begin_locked_transaction() as connection:
        return aliases.assign_alias(connection, table, context.owner, name, target_id)


def delete_alias(context: OwnerContext, name: str, kind: AliasKind | None) -> None:
    with context.database.begin_locked_transaction() as connection:
        aliases.delete_alias(connection, context.owner, name, kind)
