"""Routes that list, assign and delete aliases."""

from typing import Annotated, Any

from fastapi import Path, Query

from app.http.dependencies import REJECT_QUERY_PARAMETERS, RequestContextDep, create_router
from app.http.errors import describe_errors
from app.http.pagination import PageQuery, Paginator
from app.schemas.aliases import AliasKind, AliasRequest, AliasTarget
from app.schemas.common import ALIAS_PATTERN, Page
from app.services import aliases
from miner.options_base import Options

router = create_router("Aliases")

AliasName = Annotated[str, Path(pattern=f"^@?{ALIAS_PATTERN}$")]


class AliasDeletionQuery(Options):
    kind: AliasKind | None = None
    """Delete only the dataset's alias or only the job's, where both have this name."""


@router.get("/v1/aliases", response_model=Page[AliasTarget])
def list_aliases(context: RequestContextDep, query: Annotated[PageQuery, Query()]) -> Any:
    """List your aliases, by name."""
    paginator = Paginator(query, context.owner, "aliases")
    offset = paginator.decode_offset()
    targets = aliases.list_aliases(context, offset=offset, limit=query.limit + 1)
    return paginator.build_offset_page(targets, offset, query.limit)


@router.put(
    "/v1/aliases/{name}",
    responses=describe_errors(400, 404, 409, 413),
    dependencies=REJECT_QUERY_PARAMETERS,
)
def set_alias(context: RequestContextDep, name: AliasName, body: AliasRequest) -> AliasTarget:
    """Point an alias at a job or a dataset, for example to roll back to yesterday's job.

    Running jobs that requested the alias earlier no longer get it.
    """
    return aliases.assign_alias(context, name.removeprefix("@"), body)


@router.delete("/v1/aliases/{name}", status_code=204, responses=describe_errors(404, 409))
def delete_alias(
    context: RequestContextDep, name: AliasName, query: Annotated[AliasDeletionQuery, Query()]
) -> None:
    """Delete an alias. Its dataset or job remains, and becomes subject to retention."""
    aliases.delete_alias(context, name.removeprefix("@"), query.kind)
