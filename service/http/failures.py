"""Every failure as JSON with a stable `code` and a `detail`."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from nextact.dialogue.errors import NextactError
from nextact.service.diagnostics import current_trace
from nextact.service.log.contacts import safe_id
from nextact.service.log.errors import safe_detail
from nextact.service.sessions.stores import StoreUnavailableError

SESSIONS_PATH = "/sessions/"
# A request can be refused with these before it is routed.
ANY_ROUTE_STATUSES = (403, 408, 414, 421, 431)
_KINDS_OF_NAME = (
    "field", "policy", "domain", "slot", "transaction", "topic", "locale", "method", "discourse",
    "act_type",
)  # fmt: skip
# What each code means, by status. Any other mistake of the caller's is a 422 too.
ERRORS = {
    401: {"unauthorized": "the request lacks one of the service's keys"},
    403: {
        "foreign_origin": "the service has no keys, and this web page is not in --cors-origins",
        "local_only": "the console imports tables only for a keyless service on loopback",
    },
    404: {
        "session_not_found": "the session has expired, or was never begun",
        "domain_not_found": "no domain of this name is loaded",
        "not_found": "there is no such route",
    },
    405: {"method_not_allowed": "the route does not take this method"},
    408: {"request_timeout": "the request arrived too slowly, so resend it"},
    409: {
        "turn_conflict": "`turn` is neither the next one nor a resend of the last",
        "unknown_call": "the result is for no call of this session",
        "unreadable_session": "the stored session is damaged, or is from a later release",
    },
    413: {"body_too_large": "the body is over its limit"},
    414: {"url_too_long": "the URL is too long, or has too many parameters"},
    421: {"foreign_host": "the service has no keys, and this Host is not in --allowed-hosts"},
    422: {
        "turn_needed": "the request would make a call, but has no `turn`",
        "over_limit": "the request holds too much",
        "reader_cut_off": "the language model ran out of tokens, as it would on a resend",
        "reader_refused": "the language model refused to read the text",
        "reader_filtered": "the language model's content filter blocked the text",
        "invalid_json": "the body is not JSON",
        "invalid_request": "a field or a parameter has the wrong form",
        "invalid_session_id": "an id must be 1 to 128 printable ASCII characters, with no space",
        "invalid_belief": "a part of `belief` has the wrong form",
        "invalid_condition": "the slot cannot take this bound, exclusion or preference",
        "invalid_probability": "a probability or a confidence is not between 0 and 1",
        "invalid_act": "an act string cannot be parsed",
        "value_too_long": "a value that the domain lacks is over its limit",
        "policy_fixed": "the session began under another policy",
        "domain_not_on_offer": "the domain is not among the session's `domains`",
        "domain_needed": "a neural tracker needs `active`, or just one domain on offer",
        "unreadable_input": "this policy or this service cannot read that kind of input",
        "unsupported_domain": "the policy was not trained for this domain, or for its slots",
        **{
            f"unknown_{kind}": f"there is no such {kind.replace('_', ' ')}"
            for kind in _KINDS_OF_NAME
        },
    },
    431: {"headers_too_large": "the headers are over their limit"},
    500: {"internal_error": "the service failed, and its log has the cause"},
    503: {
        "store_unavailable": "the turn may have been applied, so resend it unchanged",
        "reader_unavailable": "the language model failed, and nothing was applied",
        "store_evicts": "Redis is set to evict any key, so no call is made",
        "overloaded": "too many requests are waiting, and nothing was applied",
        "reloading": "new files are being loaded, and nothing was applied",
    },
}
# What each code in a reply's `warnings` means. Input that was skipped may also have a 422's code.
WARNINGS = {
    "unknown_value": "no row has this value, so nothing matches it",
    "not_searchable": "users can ask about this slot, but cannot search by it",
    "invalid_value": "the detail cannot take this value, or its moment has passed",
    "invalid_choice": "that option was not listed",
    "invalid_item": "a value in an act has no slot",
    "invalid_row": "a backend's row lacks a name or a required slot, or has a cell of a wrong type",
    "invalid_result": "the result, or a part of it, could not be used",
    "ambiguous_domain": "the act fits several domains, so the user is asked which",
    "unresolved_reference": "the `@domain.slot` has no value yet, so the user is asked for it",
    "not_understood": "nothing in the words was understood",
    "partly_understood": "the words in `value` might matter, and were not read",
    "text_cut": "only the start of a long text was read",
    "policy_changed": "the session's policy is no longer served, so the default took over",
    "session_gone": "the result was taken, but its dialogue is no longer stored",
}
_STATUS_OF_CODE = {code: status for status, codes in ERRORS.items() for code in codes}

logger = logging.getLogger(__name__)


EXPECTED = (NextactError, StoreUnavailableError, ClientDisconnect)


def meanings(status: int) -> str:
    """For the API reference."""
    return " ".join(f"`{code}`: {meaning}." for code, meaning in ERRORS[status].items())


def failure_for(error: Exception) -> JSONResponse:
    if isinstance(error, NextactError):
        status = _STATUS_OF_CODE.get(error.code, 422)
        return failure(status, error.code, safe_detail(error), **error.fields)
    if isinstance(error, ClientDisconnect):
        return failure(400, "incomplete_body", "The connection closed before the body ended.")
    if isinstance(error, StoreUnavailableError):
        logger.warning("The session store is unavailable: %s", error)
        detail = "The session store is unreachable. A turn may have been applied: resend it as is."
        return failure(503, "store_unavailable", detail)
    detail = "The service failed. Its log has the cause, under this X-Request-ID."
    return failure(500, "internal_error", detail)


def handle_failures(app: FastAPI) -> None:
    async def any_failure(_: Request, error: Exception) -> JSONResponse:
        return failure_for(error)

    for kind in (*EXPECTED, Exception):
        app.add_exception_handler(kind, any_failure)

    @app.exception_handler(RequestValidationError)
    async def bad_parameter(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return failure(422, "invalid_request", f"{first['loc'][-1]}: {first['msg']}.")

    @app.exception_handler(HTTPException)
    async def no_such_route(request: Request, error: HTTPException) -> JSONResponse:
        code, path = HTTPStatus(error.status_code).name.lower(), request.scope["path"]
        detail = f"{error.detail}: {request.method} {safe_id(path[:200])}. See /docs."
        if code == "not_found" and path.startswith(SESSIONS_PATH):
            detail += " Percent-encode a session id: a / in it is %2F."
        return failure(error.status_code, code, detail, error.headers)


def failure(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None, **fields: Any
) -> JSONResponse:
    if trace := current_trace.get():
        trace.code = code
    if status == HTTPStatus.SERVICE_UNAVAILABLE:
        headers = {"Retry-After": str(fields.pop("retry_after", 1))}
    return JSONResponse({"code": code, "detail": detail, **fields}, status, headers)
