"""Routes, and the guards that every request passes."""

from __future__ import annotations

import asyncio
import ipaddress
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager, suppress
from functools import partial
from importlib import resources
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from cli.page import views
from cli.page.books import Source, Stamp
from cli.page.rendering import Page, trouble
from cli.page.workers import Stopped, Workers

_WORKERS = 4
_TURN = 3.0
_LINGER = 0.5
"""Seconds that abandoned work may take to finish: a quick answer is cheaper than a new worker."""
_FINDINGS_PATIENCE = 2.0
_STATIC = {"page.css": "text/css", "page.js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
    "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
Handler = Callable[[Request], Awaitable[Response]]


class Site:
    """`names` are the host names, other than plain addresses, by which the page may be asked for."""

    def __init__(self, source: Source, names: Collection[str], timeout: float) -> None:
        self._source, self._names = source, names
        self._workers = Workers(_WORKERS, timeout, _TURN, warm_up=partial(views.warm_up, source))
        self._checker = Workers(1, 4 * timeout, turn=4 * timeout)
        self._checks: dict[str, tuple[Stamp, asyncio.Task[views.Checked]]] = {}
        # The page's own routes start with `/-/` or a command's name, which no question can have.
        routes = {
            "/-/static/{file}": self._static,
            "/-/rules/{book}": self._rules,
            "/{name:path}": self._named,
        }
        self.app = Starlette(
            routes=[Route(path, partial(self._guarded, handler)) for path, handler in routes.items()],
            lifespan=self._lifespan,
        )

    @asynccontextmanager
    async def _lifespan(self, app: Starlette) -> AsyncIterator[None]:
        await self._workers.keep_a_spare()
        yield
        await self.close()

    async def close(self) -> None:
        await asyncio.gather(self._workers.close(), self._checker.close())

    async def _guarded(self, handler: Handler, request: Request) -> Response:
        if self._is_ours(request.headers.get("host", "")):
            response = await _while_wanted(request, handler)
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

    async def _static(self, request: Request) -> Response:
        file = request.path_params["file"]
        if file not in _STATIC:
            return PlainTextResponse("There is no such file.", 404)
        return Response((resources.files("cli.page.static") / file).read_bytes(), media_type=_STATIC[file])

    async def _named(self, request: Request) -> Response:
        name = request.path_params["name"].removesuffix("/")
        page = partial(views.page, self._source, name, dict(request.query_params))
        try:
            return _html(await self._workers.run(page))
        except Stopped as stop:
            if not stop.overtime:
                raise
            # Once more without the answer, so that the player still has the form.
            return _html(await self._workers.run(partial(page, stopped=str(stop))))

    async def _rules(self, request: Request) -> Response:
        name = request.path_params["book"]
        page = partial(views.rules, self._source, name)
        stamp = await asyncio.to_thread(self._source.stamp)
        if name not in self._checks or self._checks[name][0] != stamp:
            unchecked = await self._workers.run(partial(page, None))
            if unchecked.status != 200:
                return _html(unchecked)
        check = self._check(name, stamp)
        await asyncio.wait([check], timeout=_FINDINGS_PATIENCE)
        checked = check.result() if check.done() and not check.cancelled() else None
        return _html(await self._workers.run(partial(page, checked)))

    def _check(self, name: str, stamp: Stamp) -> asyncio.Task[views.Checked]:
        """One verification for each version of a rulebook, whoever asks and however often."""

        async def verified() -> views.Checked:
            try:
                return await self._checker.run(partial(views.check, self._source, name))
            except Stopped as stop:
                return str(stop)

        if name in self._checks and self._checks[name][0] != stamp:
            self._checks.pop(name)[1].cancel()
        if name not in self._checks:
            self._checks[name] = stamp, asyncio.create_task(verified())
        return self._checks[name][1]


def _html(page: Page) -> Response:
    return HTMLResponse(page.html, page.status)


async def _while_wanted(request: Request, handler: Handler) -> Response:
    """The handler's response, unless the browser leaves first: then its work is cancelled."""

    async def left() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        await asyncio.sleep(_LINGER)

    work, watch = asyncio.ensure_future(handler(request)), asyncio.ensure_future(left())
    try:
        await asyncio.wait([work, watch], return_when=asyncio.FIRST_COMPLETED)
        return work.result() if work.done() else Response(status_code=408)
    except Stopped as stop:
        return _html(trouble(503, "No answer this time", str(stop)))
    finally:
        work.cancel()
        watch.cancel()
