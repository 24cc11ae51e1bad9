"""Driving the console as a user does, and a proxy to put in front of it."""

import os
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

expect.set_options(timeout=30_000)


def settled(page):
    """The last reply, once nothing is on its way."""
    expect(page.locator("#turns .reply").first).to_be_visible()
    expect(page.locator("#outbox")).to_be_empty()
    return page.locator("#turns .reply").last


def type_in(page, words):
    """By keyboard alone."""
    expect(page.locator("#words")).to_be_focused()
    page.keyboard.insert_text(words)
    page.keyboard.press("Enter")


def say(page, words):
    settled(page)
    type_in(page, words)
    return settled(page)


def press(page, answer):
    page.get_by_role("group", name="Answers").get_by_role("button", name=answer).click()
    return settled(page)


def tab_to(page, target, key="Tab"):
    expect(target).to_be_visible()
    for _ in range(40):
        if target.evaluate("node => node === document.activeElement"):
            return
        page.keyboard.press(key)
    raise AssertionError("the keyboard does not reach it")


def serious_violations(page):
    found = Axe().run(page).response["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    return [(each["id"], [node["html"] for node in each["nodes"]]) for each in serious]


def photograph(page, name):
    """To look at, and for docs/images: SCREENSHOTS=build make test ARGS="-k console"."""
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")


class Proxy(ThreadingHTTPServer):
    """It serves a service under /desk/, and can hold a turn back or answer with its own page."""

    def __init__(self, service):
        super().__init__(("127.0.0.1", 0), _Forwarding)
        self.service, self.is_broken, self.open = service, False, threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/desk/"
        self.open.set()


class _Forwarding(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, kind, content = 502, "text/html", b"<html><h1>502 Bad Gateway</h1></html>"
        if self.command == "POST":
            self.server.open.wait(60)
        if self.path.startswith("/desk/") and not self.server.is_broken:
            path = self.path.removeprefix("/desk")
            reply = self.server.service.http.request(self.command, path, content=body)
            status, kind, content = reply.status_code, reply.headers["Content-Type"], reply.content
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(content)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@contextmanager
def proxy_for(service):
    with Proxy(service) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.05]).start()
        try:
            yield proxy
        finally:
            proxy.open.set()
            proxy.shutdown()
