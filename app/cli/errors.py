"""Formats the errors that a user can fix as one line, instead of a traceback."""

import re

from pydantic import ValidationError

from app.problems import OperatorError
from miner.errors import MinerError

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def escape_control_characters(text: str) -> str:
    """Escape control characters, so that a file's text cannot inject terminal commands."""
    return _CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)


def format_error(error: Exception) -> str:
    """Return a one-line message, or raise `error` again if it is unexpected."""
    match error:
        case OperatorError() | MinerError():
            return escape_control_characters(str(error))
        case OSError():
            return escape_control_characters(
                f"{error.filename}: {error.strerror}" if error.filename else str(error)
            )
        case ValidationError(title="Settings"):
            return "; ".join(
                f"BASKETRIE_{str(entry['loc'][0]).upper()}: {entry['msg']}"
                for entry in error.errors()
            )
    if type(error).__module__.startswith(("sqlalchemy", "psycopg", "sqlite3")):
        cause = str(getattr(error, "orig", None) or error).partition("\n")[0]
        return escape_control_characters(f"The database failed: {cause}")
    raise error
