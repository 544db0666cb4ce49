"""The web server, and the socket on which it listens."""

import os
import socket
import sys
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from nearer.errors import InputError

MAX_HEAD_BYTES = 64 << 10

_PIECE_BYTES = 8 << 10


class _BoundedHead(HttpToolsProtocol):
    """Refuses an overlong address or headers, which httptools would collect without limit."""

    _head_bytes: int | None = 0  # None within a body

    def data_received(self, data: bytes | memoryview) -> None:
        view = memoryview(data)
        while view and not self.transport.is_closing():
            piece, view = view[:_PIECE_BYTES], view[_PIECE_BYTES:]
            if self._head_bytes is not None:
                self._head_bytes += len(piece)
                if self._head_bytes > MAX_HEAD_BYTES:
                    return self.send_400_response("The address or the headers are too long.")
            super().data_received(piece)
        return None

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        super().on_message_complete()


def listening(host: str, port: int) -> socket.socket:
    """Return a socket that listens there, or raise `InputError`."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=4096)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "No such host"
        raise InputError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another with --port or --host."
        ) from error


def link_to(listener: socket.socket) -> str:
    """Return the address at which a browser finds this socket."""
    host, port, *_ = listener.getsockname()
    host = (
        socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    )
    return f"http://{host}:{port}/"


def serve(app: ASGIApp, listener: socket.socket) -> None:
    """Answer requests until Ctrl-C."""
    _allow_many_connections()
    options: dict[str, Any] = {
        "access_log": False,  # it would hold addresses, ids and the dashboard's secret
        "log_level": "error",
        "server_header": False,
        "http": _BoundedHead,
        "ws": "none",
        "timeout_keep_alive": 75,
        "timeout_graceful_shutdown": 5,
    }
    uvicorn.Server(uvicorn.Config(app, **options)).run([listener])


def _allow_many_connections() -> None:
    """Each participant holds some open, and the usual limit is 1,024 files or fewer."""
    if sys.platform != "win32":
        import resource

        now, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_000 if most == resource.RLIM_INFINITY else min(most, 65_536)
        if 0 <= now < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
