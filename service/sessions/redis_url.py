"""Reading `--redis`. No message quotes the URL, which may hold a password."""

from typing import Any

from redis.asyncio.connection import URL_QUERY_ARGUMENT_PARSERS, SSLConnection, parse_url
from redis.exceptions import RedisError

from nextact.dialogue.errors import quoted

_CLUSTER_MARK = "+cluster"
# The client would take any of its other arguments too, as text, and fail at the first turn.
_OPTIONS = {
    *URL_QUERY_ARGUMENT_PARSERS,
    *("connection_class", "host", "port", "path", "username", "password"),
    *("client_name", "lib_name", "lib_version"),
}
# A URL is often shared with programs that want text. Sessions are bytes.
_IGNORED = ("decode_responses", "encoding", "encoding_errors")


def read_redis_url(url: str) -> tuple[dict[str, Any], bool]:
    """The client's arguments, and whether it is a cluster's. A mistake is a `ValueError`."""
    scheme, separator, rest = url.partition("://")
    is_cluster = scheme.endswith(_CLUSTER_MARK)
    try:
        given = parse_url(scheme.removesuffix(_CLUSTER_MARK) + separator + rest)
    except ValueError as error:
        if str(error).startswith("Invalid value for"):
            raise ValueError(str(error).rstrip(".")) from None
        raise ValueError("give a URL such as redis://127.0.0.1:6379/0") from None
    options = {name: value for name, value in given.items() if name not in _IGNORED}
    if is_cluster and (options.get("db") or "host" not in options):
        raise ValueError("a cluster's URL names a host, and no database but 0")
    tls = {name: value for name, value in options.items() if name.startswith("ssl_")}
    if unknown := sorted(options.keys() - _OPTIONS - tls.keys()):
        advice = ". For TLS, begin it rediss://" if "ssl" in unknown else ""
        raise ValueError(f"the URL does not take the option {quoted(unknown[0])}{advice}")
    if tls:
        _check_tls(tls, options.get("connection_class") is SSLConnection)
    return options, is_cluster


def _check_tls(options: dict[str, Any], is_secure: bool) -> None:
    if not is_secure:
        raise ValueError(f"{min(options)} is for TLS: begin the URL rediss://")
    if options.get("ssl_cert_reqs", "required") not in ("required", "optional", "none"):
        raise ValueError("ssl_cert_reqs is one of required, optional and none")
    try:
        # This opens no connection, but it reads the certificates.
        SSLConnection(**options).ssl_context.get()
    except (RedisError, OSError, TypeError, ValueError) as error:
        raise ValueError(f"its TLS options ({', '.join(options)}) fail: {error}") from None
