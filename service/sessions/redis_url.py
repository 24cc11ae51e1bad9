"""Reading `--redis`. No message quotes the URL, which may hold a password."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from redis.asyncio.connection import URL_QUERY_ARGUMENT_PARSERS, SSLConnection, parse_url
from redis.exceptions import RedisError

from nextact.dialogue.errors import quoted

# The login, the hosts, the primary's name, and then the database and options.
_SENTINELS = re.compile(r"([^/?]*@)?([^/?]+)/([^/?]+)((?:/\d*)?(?:\?.*)?)")
_PORT = 6379
_SENTINEL_PORT = 26379
# The client would take any of its other arguments too, as text, and fail at the first turn.
_OPTIONS = {
    *URL_QUERY_ARGUMENT_PARSERS,
    *("connection_class", "host", "port", "path", "username", "password"),
    *("client_name", "lib_name", "lib_version"),
}
# A URL is often shared with programs that want text. Sessions are bytes.
_IGNORED = ("decode_responses", "encoding", "encoding_errors")


class RedisAddress(NamedTuple):
    # The client's arguments.
    options: dict[str, Any]
    is_cluster: bool = False
    # Their hosts and ports, and the name under which they watch the primary.
    sentinels: Sequence[tuple[str, int]] = ()
    primary: str = ""

    @property
    def place(self) -> str:
        """Which database it is. That stays the same under a new password, or other options."""
        own = self.options
        server = own.get("path") or (own.get("host", "localhost"), own.get("port", _PORT))
        return repr((sorted(self.sentinels) or server, self.primary, own.get("db", 0)))


def read_redis_url(url: str) -> RedisAddress:
    """A mistake is a `ValueError`."""
    scheme, _, rest = url.partition("://")
    scheme, _, kind = scheme.replace("valkey", "redis").partition("+")
    if kind == "sentinel":
        return _read_sentinels(scheme, rest)
    if kind not in ("", "cluster"):
        raise ValueError("give a URL such as redis://127.0.0.1:6379/0")
    options = _read_options(f"{scheme}://{rest}", _OPTIONS)
    if kind and (options.get("db") or "host" not in options):
        raise ValueError("a cluster's URL names a host, and no database but 0")
    return RedisAddress(options, is_cluster=bool(kind))


def _read_sentinels(scheme: str, rest: str) -> RedisAddress:
    if not (parts := _SENTINELS.fullmatch(rest)):
        raise ValueError("give a URL such as redis+sentinel://one:26379,two:26379/mymaster/0")
    login, hosts, primary, ending = parts.groups("")
    known = _OPTIONS | {"sentinel_username", "sentinel_password"}
    sentinels = []
    for host in hosts.split(","):
        options = _read_options(f"{scheme}://{login}{host}{ending}", known)
        sentinels.append((options.pop("host", "localhost"), options.pop("port", _SENTINEL_PORT)))
    return RedisAddress(options, sentinels=sentinels, primary=unquote(primary))


def _read_options(url: str, known: set[str]) -> dict[str, Any]:
    try:
        given = parse_url(url)
    except ValueError as error:
        if str(error).startswith("Invalid value for"):
            raise ValueError(str(error).rstrip(".")) from None
        raise ValueError("give a URL such as redis://127.0.0.1:6379/0") from None
    options = {name: value for name, value in given.items() if name not in _IGNORED}
    tls = {name: value for name, value in options.items() if name.startswith("ssl_")}
    if unknown := sorted(options.keys() - known - tls.keys()):
        advice = ". For TLS, begin it rediss://" if "ssl" in unknown else ""
        raise ValueError(f"the URL does not take the option {quoted(unknown[0])}{advice}")
    if tls:
        _check_tls(tls, options.get("connection_class") is SSLConnection)
    return options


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
