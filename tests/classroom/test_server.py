"""No socket is opened here: the addresses are only settings, or entries in a request's description."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from http.cookies import SimpleCookie

import pytest
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from streamlit import config

from fairviz import classroom
from fairviz.cli.dashboard import listening_address
from fairviz.ui.server import identity, start
from fairviz.ui.server.gate import Gate
from fairviz.ui.server.static_files import StaticFiles

LOOPBACK = ["127.0.0.1", "127.8.0.2", "localhost", "::1", "::ffff:127.0.0.1"]
BEYOND = [None, "", "0.0.0.0", "::", "192.0.2.7", "2001:db8::1", "laptop.example", "unix://fairviz.sock"]


def run_apart(coroutine):
    """Playwright keeps a loop running in this thread once a browser test has run."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


@pytest.fixture(autouse=True)
def options(monkeypatch):
    chosen, usual = {}, config.get_option
    monkeypatch.setattr(config, "set_option", chosen.__setitem__)
    monkeypatch.setattr(start.st, "get_option", lambda key: chosen[key] if key in chosen else usual(key))
    monkeypatch.setattr(start, "_warm_pages", lambda: None)
    return chosen


def ask(app, path="/", headers=(), kind="http", client="127.0.0.1", server="127.0.0.1"):
    path, _, query = path.partition("?")
    scope = {"type": kind, "method": "GET", "scheme": "http", "path": path, "query_string": query.encode()}
    scope |= {"headers": Headers(dict(headers)).raw, "client": (client, 1), "server": (server, 2)}
    sent = []

    async def send(message):
        sent.append(message)

    run_apart(app(scope, None, send))
    return sent


def cookies(sent):
    return SimpleCookie(Headers(raw=sent[0]["headers"]).get("set-cookie", ""))


def gate():
    return Gate(PlainTextResponse("page"))


@pytest.mark.parametrize("address", LOOPBACK + BEYOND)
def test_the_configured_address_decides(address, options, capsys):
    async def serve():
        async with start.lifespan(None):
            pass

    options["server.address"] = address
    run_apart(serve())
    assert classroom.is_on() == (address in BEYOND) == (identity.HOST_KEY in capsys.readouterr().out)
    if address in BEYOND:
        assert options["client.showErrorDetails"] == "none" and options["server.maxUploadSize"] == 10
        assert "*" not in options["server.allowedHosts"]
        assert not address or address in options["server.allowedHosts"]


def test_only_a_classroom_listens_beyond_loopback_unasked():
    assert not classroom.beyond_loopback(listening_address(None, room=False))
    assert classroom.beyond_loopback(listening_address(None, room=True))
    assert listening_address("127.0.0.1", room=True) == "127.0.0.1"


def test_a_request_that_came_in_beyond_loopback_makes_it_a_classroom():
    page = {"accept": "text/html"}
    assert not cookies(ask(gate(), headers=page)) and not classroom.is_on()
    assert cookies(ask(gate(), headers=page, server="192.0.2.7")) and classroom.is_on()


def test_each_browser_gets_its_own_secret_once():
    classroom.begin()
    page = {"accept": "text/html"}
    first, second = (cookies(ask(gate(), headers=page))[identity.VISITOR_COOKIE] for _ in range(2))
    assert first.value != second.value and first["httponly"] and first["samesite"] == "lax"
    assert not cookies(ask(gate(), headers=page | {"cookie": f"{first.key}={first.value}"}))
    assert cookies(ask(gate(), headers=page | {"cookie": f"{first.key}=short"}))


def test_the_hosts_link_needs_its_key_and_the_hosts_machine():
    classroom.begin()
    given = cookies(ask(gate(), identity.HOST_LINK))[identity.HOST_COOKIE].value
    assert identity.token_in({identity.HOST_COOKIE: given}) == identity.HOST_TOKEN
    assert identity.token_in({identity.HOST_COOKIE: identity.HOST_KEY}) is None
    refused = [
        ask(gate(), identity.HOST_LINK, client="192.0.2.8", server="192.0.2.7"),
        ask(gate(), f"{identity.HOST_PATH}?key=é"),
        ask(gate(), identity.HOST_PATH),
    ]
    assert all(sent[0]["status"] == 403 and not cookies(sent) for sent in refused)


def test_downloads_are_guarded_and_fonts_are_not():
    classroom.begin()
    assert ask(gate(), "/media/0a1b.csv")[0]["status"] == 404
    assert ask(gate(), "/static/media/font.woff2")[0]["status"] == 200


def test_another_sites_page_gets_no_websocket():
    classroom.begin()

    async def accept(scope, receive, send):
        await send({"type": "websocket.accept"})

    for origin, answer in [("http://room.example:2", "accept"), ("http://other.example", "close")]:
        sent = ask(Gate(accept), headers={"host": "room.example:2", "origin": origin}, kind="websocket")
        assert sent[0]["type"] == f"websocket.{answer}"


def test_past_its_visitors_or_their_tabs_the_room_says_so_until_one_closes():
    classroom.begin(classroom.Limits(visitors=2, tabs_a_visitor=2))
    ann, bob, cat = (f"{identity.VISITOR_COOKIE}={identity.new_token()}" for _ in range(3))
    host = f"{identity.HOST_COOKIE}={identity.HOST_TOKEN}"
    tabs, answers = [host, ann, bob, ann], {}

    def page(cookie):
        start, body = ask(door, headers={"accept": "text/html", "cookie": cookie})
        return start["status"], body["body"].decode()

    async def server(scope, receive, send):
        """Each tab stays open while the next one opens. Pages are asked for while all are."""
        if scope["type"] == "http":
            await PlainTextResponse("page")(scope, receive, send)
        elif tabs:
            ask(door, headers={"cookie": tabs.pop(0)}, kind="websocket")
        else:
            answers.update({cookie: page(cookie) for cookie in (ann, bob, cat, "", host)})
            answers["socket"] = ask(door, headers={"cookie": cat}, kind="websocket")[0]["type"]

    door = Gate(server)
    ask(door, headers={"cookie": host}, kind="websocket")
    assert answers[bob] == answers[host] == (200, "page") and answers["socket"] == "websocket.close"
    assert answers[ann][0] == 503 and "Each visitor can have 2" in answers[ann][1]
    assert answers[cat] == answers[""] and "It takes 2 visitors" in answers[cat][1]
    assert page(ann) == page(cat) == (200, "page")


@pytest.mark.parametrize(("caching", "reads"), [("public, immutable", 1), ("no-cache", 6)])
def test_only_files_that_never_change_are_kept(caching, reads):
    asked = []

    async def files(scope, receive, send):
        asked.append(scope["path"])
        await PlainTextResponse("script", headers={"cache-control": caching})(scope, receive, send)

    app = StaticFiles(files)
    assert [ask(app, "/static/js/index.1a.js")[1]["body"] for _ in range(3)] == [b"script"] * 3
    assert len(asked) == reads
