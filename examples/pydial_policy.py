"""A policy class through which PyDial calls the service, with its belief dict unchanged.

Serve PyDial's own domain files with `nextact serve --domains FOLDER`. In PyDial, let a subclass of
its `Policy` pass `nextAction` and `restart` on to one of these.

PyDial is Python 2.7, so this file needs only the standard library, and is valid in 2.7 and 3.
It is tested on beliefs recorded from PyDial, and has not been run inside PyDial.
"""

import json
import os
import uuid
from contextlib import closing

try:
    from urllib.error import HTTPError
    from urllib.request import Request, urlopen
except ImportError:
    from urllib2 import HTTPError, Request, urlopen

TIMEOUT_SECONDS = 10


class ServedPolicy(object):
    """A key is read from NEXTACT_API_KEY. After a network error, send the same belief again."""

    def __init__(self, domain, url="http://127.0.0.1:8000", policy=None):
        self._domain = domain
        self._url = url.rstrip("/")
        self._policy = policy
        self._begin()

    def nextAction(self, beliefstate):  # noqa: N802  (PyDial's name)
        """The system's act, in PyDial's syntax."""
        # The turn's number makes it safe to resend.
        body = {"turn": self._turn, "policy": self._policy, "belief": {self._domain: beliefstate}}
        # Its probabilities may be NumPy's.
        reply = self._send("POST", "/act", json.dumps(body, default=float).encode("utf-8"))
        act = json.loads(reply.decode("utf-8"))["act_string"]
        self._turn += 1
        # In Python 2, `str` is bytes.
        return act if isinstance(act, str) else act.encode("utf-8")

    def restart(self):
        """Called between dialogues."""
        if self._turn:
            self._send("DELETE", "")
        self._begin()

    def _begin(self):
        self._session = self._url + "/sessions/" + uuid.uuid4().hex
        self._turn = 0

    def _send(self, method, path, body=None):
        request = Request(self._session + path, body, {"Content-Type": "application/json"})
        request.get_method = lambda: method
        key = os.environ.get("NEXTACT_API_KEY", "").strip()
        if key:
            request.add_unredirected_header("Authorization", "Bearer " + key)
        try:
            with closing(urlopen(request, timeout=TIMEOUT_SECONDS)) as response:
                return response.read()
        except HTTPError as error:
            raise RuntimeError("nextact answered %d: %r" % (error.code, error.read()))
