"""Scripts, styles and fonts never change, so each is read and compressed once, and not for every visitor."""

import asyncio
import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fairviz import classroom

_PATH = re.compile(r"/(static/\w+|fairviz)/\w[\w.-]*\.(js|css|woff2?)")


class StaticFiles:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._answers: dict[tuple[str, bool], tuple[list, bytes]] = {}
        self._lock = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "GET" or not _PATH.fullmatch(scope["path"]):
            return await self._app(scope, receive, send)
        # On this machine, compressing takes longer than sending.
        compress = classroom.is_on() and "gzip" in Headers(scope=scope).get("accept-encoding", "")
        key = scope["path"], compress
        if key not in self._answers:
            async with self._lock:
                if key not in self._answers:
                    await self._fetch(key, scope, receive)
        if key not in self._answers:
            return await self._app(scope, receive, send)
        headers, body = self._answers[key]
        await send({"type": "http.response.start", "status": 200, "headers": list(headers)})
        return await send({"type": "http.response.body", "body": body})

    async def _fetch(self, key: tuple[str, bool], scope: Scope, receive: Receive) -> None:
        messages: list[Message] = []

        async def collect(message: Message) -> None:
            messages.append(message)

        # Without the visitor's own headers, which could ask for a part, or bring a cookie back.
        asked = [(b"accept-encoding", b"gzip")] * key[1]
        await self._app({**scope, "headers": asked, "extensions": {}}, receive, collect)
        start, *parts = messages
        lasting = "immutable" in Headers(raw=start["headers"]).get("cache-control", "")
        if start["status"] == 200 and lasting and parts and not parts[-1].get("more_body"):
            self._answers[key] = start["headers"], b"".join(part["body"] for part in parts)
