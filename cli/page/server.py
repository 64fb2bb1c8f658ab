"""Listening on a port until Ctrl-C."""

from __future__ import annotations

import errno
import ipaddress
import socket

import click
import uvicorn

import odds
from cli.page.app import Editor, Site
from cli.page.books import Source


def serve(source: Source, host: str, port: int, timeout: int, editor: Editor) -> None:
    with _listen(host, port) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits some 40 ms
        bound, port = listener.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        names = {"localhost", host.lower()}
        if not address.is_loopback:
            machine = socket.gethostname().lower()
            names |= {machine, f"{machine}.local"}
        shown = "localhost" if address.is_unspecified else f"[{bound}]" if address.version == 6 else bound
        click.echo(f"The page is at http://{shown}:{port}/ until you press Ctrl-C.")
        if not address.is_loopback:
            click.echo(f"Anyone who can reach this machine on port {port} can read the rulebook.")
        site = Site(source, names, timeout, editor)
        config = uvicorn.Config(
            site.app, log_level="error", server_header=False, proxy_headers=False, ws="none"
        )
        _Server(config, site).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, site: Site) -> None:
        super().__init__(config)
        self._site = site

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """uvicorn waits for open requests, so their work is stopped first."""
        await self._site.close()
        await super().shutdown(sockets)


def _listen(host: str, port: int) -> socket.socket:
    if not host.strip():  # to a socket, this would mean every address
        raise odds.InputError("--host needs an address, such as 127.0.0.1")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            help = "pick another with --port, or any free one with --port 0"
            raise odds.InputError(f"port {port} is in use", help=help) from None
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise odds.InputError(f"cannot listen on {host}, port {port}: {cause}") from None
