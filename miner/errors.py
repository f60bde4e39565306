"""The errors that reading and mining raise. Each has a stable code and names a remedy."""

from typing import Any


class MinerError(Exception):
    """The base of all errors. `code` is stable, and `detail` is the message."""

    code = "miner_error"

    def __init__(self, detail: str, **facts: Any) -> None:
        super().__init__(detail)
        self.detail = detail
        self.facts = facts  # structured details for programs, as JSON values


class InvalidParametersError(MinerError, ValueError):
    """A parameter, or a combination of parameters, is invalid."""

    code = "invalid_parameters"


class UnknownItemError(MinerError, ValueError):
    """A parameter names an item that the dataset does not have."""

    code = "unknown_item"


class InvalidBasketsError(InvalidParametersError, TypeError):
    """The input is not an iterable of baskets."""


class UnknownAttributeError(MinerError, ValueError):
    """A selection names an attribute that the dataset does not have."""

    code = "unknown_attribute"


class UnknownValueError(MinerError, ValueError):
    """A selection names a value that its attribute does not have."""

    code = "unknown_value"


class MissingTimestampsError(MinerError, ValueError):
    """The operation needs timestamps, and the dataset has none."""

    code = "no_time"


class MissingValuesError(MinerError, ValueError):
    """The operation needs monetary values, and the dataset has none."""

    code = "no_values"


class DataNotRetainedError(MinerError, ValueError):
    """The operation needs data that was not stored with the dataset."""

    code = "not_kept"


class DuplicateKeysError(MinerError, ValueError):
    """An appended file repeats transaction ids of the dataset."""

    code = "repeated_keys"


class UnreadableFileError(MinerError, ValueError):
    """An input file cannot be parsed into transactions."""

    code = "unreadable_file"


class AmbiguousFileError(UnreadableFileError):
    """An input file has several plausible interpretations."""

    code = "ambiguous_file"


class FileTooLargeError(UnreadableFileError):
    """An input file exceeds a size limit."""

    code = "file_too_large"


class CorruptFileError(MinerError):
    """A stored file is missing, was modified or fails validation."""

    code = "damaged_file"


class TooManyResultsError(MinerError):
    """The result would exceed a size limit, such as `max_results`."""

    code = "too_many_results"


class OutOfMemoryError(MinerError):
    """The run would exceed its memory limit."""

    code = "out_of_memory"


class StoppedError(MinerError):
    """The run was stopped through `stop`."""

    code = "stopped"
