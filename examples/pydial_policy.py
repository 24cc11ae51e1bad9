"""A policy class through which PyDial calls the service, with its belief dict unchanged.

Serve PyDial's own domain files with `nextact serve --domains FOLDER`. In PyDial, let a subclass of
its `Policy` pass `nextAction` and `restart` on to one of these.

It is tested on beliefs recorded from PyDial, and has not been run inside PyDial.
"""

from typing import Any

from nextact import Client


class ServedPolicy:
    def __init__(self, domain: str, url: str = "http://127.0.0.1:8000") -> None:
        self._domain = domain
        self._client = Client(url)
        self._session = self._client.session()

    def nextAction(self, beliefstate: dict[str, Any]) -> str:  # noqa: N802  (PyDial's name)
        """The system's act, in PyDial's syntax."""
        return self._session.act(belief={self._domain: beliefstate}).act_string

    def restart(self) -> None:
        """Called between dialogues."""
        self._session.delete()
        self._session = self._client.session()
