"""Playing simulated dialogues against a running service."""

import time
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx

from nextact.dialogue.acts import Act, Item
from nextact.dialogue.domain import Domain
from nextact.dialogue.errors import NextactError, unknown_name
from nextact.dialogue.listening import TurnInput
from nextact.simulator.contracts import Dialogue

_DIALOGUES_AT_ONCE = 4
_TIMEOUT_SECONDS = 10
_RETRY_PAUSES_SECONDS = (0.1, 0.5, 1, 2)


class RemoteSystem:
    """Numbers its turns, so that it can retry as a frontend would."""

    def __init__(self, http: httpx.Client, policy: str, tell_subtask: bool = False) -> None:
        self._http = http
        self._policy = policy
        self._tell_subtask = tell_subtask

    def play(self, episodes: Sequence[Dialogue]) -> None:
        pool = ThreadPoolExecutor(_DIALOGUES_AT_ONCE)
        try:
            list(pool.map(self._hold, episodes))
        finally:
            pool.shutdown(cancel_futures=True)

    def _hold(self, episode: Dialogue) -> None:
        session = f"/sessions/evaluate-{uuid.uuid4().hex}"
        turn = 0
        while not episode.over:
            body = _body_of(episode.next_input(self._tell_subtask))
            body |= {"turn": turn, "policy": self._policy}
            reply = _call(self._http, "POST", f"{session}/act", body)
            items = (
                Item(item["slot"], item["value"], item["op"]) for item in reply["act"]["items"]
            )
            episode.hear(reply["subtask"], Act(reply["act"]["type"], tuple(items)))
            turn += 1
        _call(self._http, "DELETE", session)


def connect(url: str) -> httpx.Client:
    try:
        http = httpx.Client(base_url=url, timeout=_TIMEOUT_SECONDS)
        base = http.base_url
        if base.scheme in ("http", "https") and base.host and 0 <= (base.port or 0) < 2**16:
            return http
    except httpx.InvalidURL:
        pass
    raise NextactError("invalid_url", "Give --url as in http://127.0.0.1:8000.")


def served_policies(http: httpx.Client) -> dict[str, str]:
    """Each name with its version."""
    return {each["name"]: each["version"] for each in _call(http, "GET", "/policies")["policies"]}


def check_domains(http: httpx.Client, domains: Sequence[Domain]) -> None:
    """The judge uses the local catalogues, so the service must have the same."""
    served = {each["name"]: each for each in _call(http, "GET", "/domains")["domains"]}
    for domain in domains:
        if domain.name not in served:
            raise unknown_name("domain", domain.name, served, "the service")
        theirs = served[domain.name]
        shape = (theirs["rows"], tuple(theirs["search_slots"]), tuple(theirs["info_slots"]))
        if shape != (len(domain.catalogue.rows), domain.search_slots, domain.info_slots):
            raise NextactError(
                "different_domain",
                f"The service's {domain.name!r} has other rows or slots than the local one. "
                "Give both the same --domains.",
            )


def _body_of(heard: TurnInput) -> dict[str, Any]:
    body: dict[str, Any] = {
        "domains": heard.domains,
        "active": heard.active,
        "text": heard.text,
        "belief": heard.belief,
    }
    if heard.user_acts is not None:
        body["user_acts"] = [
            {"act": [str(act) for act in acts], "confidence": confidence, "domain": domain}
            for acts, confidence, domain in heard.user_acts
        ]
    return body


def _call(http: httpx.Client, method: str, path: str, body: object = None) -> Any:
    for pause in (*_RETRY_PAUSES_SECONDS, 0):
        try:
            response = http.request(method, path, json=body)
        except httpx.TransportError as error:
            cause = f"cannot be reached ({error})"
        else:
            if response.status_code == httpx.codes.NO_CONTENT:
                return None
            if response.is_success and "json" in response.headers.get("content-type", ""):
                return response.json()
            cause = f"answered {method} {path} with {response.status_code}: {response.text[:300]}"
            if response.status_code != httpx.codes.SERVICE_UNAVAILABLE:
                break
        time.sleep(pause)
    raise NextactError("service_failed", f"The service at {http.base_url.netloc.decode()} {cause}")
