"""Validates `BASKETRIE_BROKER_URL` and converts it to Celery's settings."""

import os
import ssl
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from app.problems import StartupError

_TCP_SCHEMES = ("redis", "valkey")
_TLS_SCHEMES = ("rediss", "valkeys")
_SOCKET_SCHEMES = ("unix", "redis+socket", "socket")
_TLS_FILE_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_TLS_OPTIONS = (*_TLS_FILE_OPTIONS, "ssl_cert_reqs", "ssl_check_hostname")
_VERIFY_MODES = {"required": ssl.CERT_REQUIRED, "none": ssl.CERT_NONE}
# These override Celery's settings. If they are set, they are meant for another program.
_CELERY_VARIABLES = (
    "CELERY_BROKER_URL",
    "CELERY_BROKER_READ_URL",
    "CELERY_BROKER_WRITE_URL",
    "CELERY_RESULT_BACKEND",
    "CELERY_CONFIG_MODULE",
    "CELERY_LOADER",
)


def clear_celery_environment() -> None:
    for name in _CELERY_VARIABLES:
        os.environ.pop(name, None)


def _make_url_error(reason: str) -> StartupError:
    """Return an error that omits the URL, which may contain a password."""
    return StartupError(f"BASKETRIE_BROKER_URL {reason}.")


def _check_option_names(options: dict[str, str], allowed_names: Sequence[str]) -> None:
    unknown_names = [name for name in options if name not in allowed_names]
    if not unknown_names:
        return
    remedy = "Only rediss:// takes options"
    if allowed_names:
        remedy = f"It takes only {', '.join(allowed_names)}"
    raise _make_url_error(f"has the unknown option {unknown_names[0][:40]!r}. {remedy}")


def build_broker_config(raw_url: str) -> dict[str, Any]:
    try:
        url = urlsplit(raw_url.strip())
        _ = url.port  # raises if the port is malformed
    except ValueError:
        raise _make_url_error(
            "is not a valid URL. Percent-encode any : / ? # @ in its password"
        ) from None
    options = dict(parse_qsl(url.query, keep_blank_values=True))
    tls_config = None
    if url.scheme in _SOCKET_SCHEMES:
        _check_option_names(options, ("db", "virtual_host"))
        database_index = options.get("db") or options.get("virtual_host") or "0"
        broker_url = f"redis+socket://{url.netloc}{url.path}?virtual_host={database_index}"
    elif url.scheme in (*_TCP_SCHEMES, *_TLS_SCHEMES):
        database_index = options.pop("db", "") or url.path.strip("/") or "0"
        broker_url = f"redis://{url.netloc}/{database_index}"
        if url.scheme in _TLS_SCHEMES:
            tls_config = _build_tls_config(options)
        else:
            _check_option_names(options, ())
    else:
        raise _make_url_error(
            "must start with redis://, rediss://, valkey://, valkeys:// or unix://. Sentinel, "
            "clusters and other brokers are not supported: name one server"
        )
    if not database_index.isdecimal():
        raise _make_url_error("must name its database by a number, as in redis://host:6379/0")
    return {
        "broker_url": broker_url,
        "broker_read_url": broker_url,
        "broker_write_url": broker_url,
        "broker_use_ssl": tls_config,
    }


def _build_tls_config(options: dict[str, str]) -> dict[str, Any]:
    _check_option_names(options, _TLS_OPTIONS)
    files = {name: options[name] for name in _TLS_FILE_OPTIONS if name in options}
    for name, path in files.items():
        if not Path(path).is_file():
            raise _make_url_error(f"names a file in {name} that does not exist")
    mode_name = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    if mode_name not in _VERIFY_MODES:
        raise _make_url_error("must set ssl_cert_reqs to required or none")
    check_hostname = (
        mode_name == "required" and options.get("ssl_check_hostname", "").lower() != "false"
    )
    return files | {"ssl_cert_reqs": _VERIFY_MODES[mode_name], "ssl_check_hostname": check_hostname}
