"""The service's errors: RFC 9457 problems for clients, and messages for operators."""

from http import HTTPStatus
from typing import Any

from miner.errors import CorruptFileError, MinerError


class ProblemError(Exception):
    """A problem that is sent as a response, or stored with a failed dataset, job or request."""

    def __init__(
        self,
        status: int,
        code: str,
        detail: str,
        headers: dict[str, str] | None = None,
        **extensions: Any,
    ) -> None:
        super().__init__(detail)
        self.status = status
        self.headers = headers
        self.body = {
            "type": "about:blank",
            "title": HTTPStatus(status).phrase,
            "status": status,
            "code": code,
            "detail": detail,
            **extensions,
        }

    @classmethod
    def from_miner_error(cls, error: MinerError) -> ProblemError:
        if isinstance(error, CorruptFileError):
            return make_corrupt_file_error(error.detail.removesuffix("."))
        return cls(422, error.code, error.detail, **error.facts)

    @classmethod
    def from_body(cls, body: dict[str, Any]) -> ProblemError:
        problem = cls(body["status"], body["code"], body["detail"])
        problem.body = body
        return problem


def make_not_found_error(resource_name: str) -> ProblemError:
    detail = f"There is no {resource_name} with this id. GET /v1/{resource_name}s lists yours."
    return ProblemError(404, f"{resource_name}_not_found", detail)


def make_corrupt_file_error(cause: str) -> ProblemError:
    detail = f"{cause}. Upload the file again, or have the operator restore a backup."
    return ProblemError(500, CorruptFileError.code, detail)


def make_invalid_parameters_error(detail: str, **extensions: Any) -> ProblemError:
    return ProblemError(422, "invalid_parameters", detail, **extensions)


class OperatorError(Exception):
    """A command failed. The message tells the operator what to do, and needs no traceback."""


class StartupError(OperatorError):
    """The settings or the environment are invalid."""


class BackupError(OperatorError):
    """A backup cannot be created or restored."""
