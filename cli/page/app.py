"""Routes, and the guards that every request passes."""

from __future__ import annotations

import asyncio
import ipaddress
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from contextlib import asynccontextmanager, suppress
from functools import cache, partial
from importlib import resources
from urllib.parse import quote, urlsplit

from starlette.applications import Starlette
from starlette.requests import Request as Http
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response, StreamingResponse
from starlette.routing import Route

from cli.page import checking, views
from cli.page.address import RULES, WHOLE
from cli.page.books import Source
from cli.page.rendering import Page, trouble
from cli.page.visit import Frame, Request
from cli.page.workers import Stopped, Workers

_WORKERS = 4
_TURN = 3.0
_LINGER = 0.5
"""Seconds that abandoned work may take to finish: a quick answer is cheaper than a new worker."""
_FINDINGS_PATIENCE = 2.0
_LARGEST_BODY = 8_000_000
_TEXTS = "sheet", "draft", "edits", "shared", "position"
_STATIC = {".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
    "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
Editor = Callable[[], Mapping[str, bytes]]
Handler = Callable[[Http], Awaitable[Response]]


class Site:
    """`names` are the host names, other than plain addresses, by which the page may be asked for.

    `editor` gives CodeMirror's modules, or none if they cannot be had. It is first called when one is asked for.
    """

    def __init__(self, source: Source, names: Collection[str], timeout: float, editor: Editor) -> None:
        self._source, self._names = source, names
        self._editor = cache(lambda: asyncio.ensure_future(asyncio.to_thread(editor)))
        self._workers = Workers(_WORKERS, timeout, _TURN, warm_up=partial(views.warm_up, source))
        self._checker = Workers(1, 4 * timeout, turn=4 * timeout)
        self._checks: dict[str, tuple[object, asyncio.Task[checking.Checked]]] = {}
        routes = [
            Route("/-/static/{file}", partial(self._guarded, self._static)),
            Route("/{path:path}", partial(self._guarded, self._whole)),
            Route("/{path:path}", partial(self._guarded, self._in_frames), methods=["POST"]),
        ]
        self.app = Starlette(routes=routes, lifespan=self._lifespan)

    @asynccontextmanager
    async def _lifespan(self, app: Starlette) -> AsyncIterator[None]:
        self._workers.keep_a_spare()
        yield
        await self.close()

    async def close(self) -> None:
        await asyncio.gather(self._workers.close(), self._checker.close())

    async def _guarded(self, handler: Handler, http: Http) -> Response:
        if self._is_ours(http.headers.get("host", "")):
            response = await handler(http)
        else:
            response = PlainTextResponse("Open this page at the address that `odds serve` printed.", 403)
        response.headers.update(_HEADERS)
        return response

    def _is_ours(self, host: str) -> bool:
        """Another site can point its own name at this machine, and would then be able to read the page."""
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or ipaddress.ip_address(name) is not None
        return False

    async def _static(self, http: Http) -> Response:
        for file in resources.files("cli.page.static").iterdir():
            if file.name == http.path_params["file"] and (
                kind := _STATIC.get(f".{file.name.rpartition('.')[2]}")
            ):
                return Response(file.read_bytes(), media_type=kind)
        name = http.path_params["file"]
        if name.endswith(".js") and name in (modules := await asyncio.shield(self._editor())):
            return Response(modules[name], media_type=_STATIC[".js"])
        return PlainTextResponse("There is no such file.", 404)

    async def _whole(self, http: Http) -> Response:
        """The page, unless the browser leaves first."""

        async def left() -> None:
            while (await http.receive())["type"] != "http.disconnect":
                pass

        # Only a browser that opens a page sends this header. A program always gets the whole answer.
        hurried = "upgrade-insecure-requests" in http.headers and WHOLE not in http.query_params
        work = asyncio.create_task(self._page(Request(_address(http), hurried=hurried)))
        watch = asyncio.create_task(left())
        try:
            await asyncio.wait([work, watch], return_when=asyncio.FIRST_COMPLETED)
        finally:
            watch.cancel()
            _abandon(work)
        if not work.done():
            return Response(status_code=408)
        try:
            page = work.result()
        except Stopped as stop:
            page = trouble(503, "No answer this time", str(stop))
        return RedirectResponse(page.moved, 303) if page.moved else HTMLResponse(page.html, page.status)

    async def _in_frames(self, http: Http) -> Response:
        """For the page's script, which sends the sheet and the draft: a line of JSON for each frame."""
        # Another site cannot send this type without asking first, and it is never given leave.
        if http.headers.get("content-type") != "application/json":
            return PlainTextResponse("This takes JSON.", 415)
        size = http.headers.get("content-length", "")
        if not size.isdecimal() or int(size) > _LARGEST_BODY:
            return PlainTextResponse(f"The page takes {_LARGEST_BODY:,} bytes at most.", 413)
        try:
            texts = {name: text for name, text in (await http.json()).items() if isinstance(text, str)}
        except (ValueError, AttributeError, RecursionError):
            return PlainTextResponse("This takes a JSON object.", 400)
        sheet, draft, edits, shared, position = map(texts.get, _TEXTS)
        request = Request(_address(http), sheet, draft, edits, shared, position)
        return StreamingResponse(self._frames(request), media_type="application/x-ndjson")

    async def _frames(self, request: Request) -> AsyncIterator[str]:
        frames: asyncio.Queue[Frame | None] = asyncio.Queue()
        work = asyncio.create_task(self._page(request, frames.put_nowait))
        work.add_done_callback(lambda _: frames.put_nowait(None))
        try:
            while frame := await frames.get():
                yield json.dumps(frame._asdict()) + "\n"
            yield json.dumps(Frame("page", work.result().html)._asdict()) + "\n"
        except Stopped as stop:
            yield json.dumps(Frame("failed", str(stop))._asdict()) + "\n"
        finally:
            _abandon(work)

    async def _page(self, request: Request, show: Callable[[Frame], None] | None = None) -> Page:
        page = partial(views.page, self._source, request)
        if request.address.startswith(RULES):
            return await self._workers.run(partial(page, checked=await self._checked(request)))
        try:
            return await self._workers.run(page, show)
        except Stopped as stop:
            if not stop.overtime or show:
                raise
            # Once more without the answer, so that the player still has the form.
            return await self._workers.run(partial(page, stopped=str(stop)))

    async def _checked(self, request: Request) -> checking.Checked | None:
        """One verification for each version of a rulebook's rules, whoever asks and however often."""
        version = await self._workers.run(partial(checking.version_at, self._source, request.address))
        if version is None:
            return None
        name, rules = version
        if name in self._checks and self._checks[name][0] != rules:
            self._checks.pop(name)[1].cancel()
        if name not in self._checks:
            self._checks[name] = rules, asyncio.create_task(self._verified(name))
        check = self._checks[name][1]
        await asyncio.wait([check], timeout=_FINDINGS_PATIENCE)
        return check.result() if check.done() and not check.cancelled() else None

    async def _verified(self, name: str) -> checking.Checked:
        try:
            return await self._checker.run(partial(checking.check, self._source, name))
        except Stopped as stop:
            return str(stop)


def _address(http: Http) -> str:
    return f"/{quote(http.path_params['path'])}?{http.url.query}"


def _abandon(work: asyncio.Task[Page]) -> None:
    asyncio.get_running_loop().call_later(_LINGER, work.cancel)
    work.add_done_callback(
        lambda _: work.cancelled() or work.exception()
    )  # nobody is left to hear why it stopped
