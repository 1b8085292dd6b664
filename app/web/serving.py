"""Open a port, warm the agents up and run the browser game's server."""

import gc
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from threading import Thread

import uvicorn

from ...formats.errors import InputError, whole_number
from . import screens
from .lobby import Lobby
from .server import create_app

HOST = "127.0.0.1"


def listen(port: int) -> socket.socket:
    """Take the port before the slow part of start-up, so that a busy one is reported at once."""
    whole_number("--port", port, 0, 65535)
    # asyncio turns Nagle's algorithm off only if TCP is named here. Left on, it adds 40 ms a reply.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if os.name == "posix":  # On Windows, this option would share a port that is in use.
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((HOST, port))
        listener.listen()
    except OSError as error:
        listener.close()
        raise InputError(
            f"cannot use port {port}: {error.strerror}; choose another --port"
        ) from None
    return listener


def warm_up(lobby: Lobby) -> None:
    """Let each agent play once, so that no click has to wait for a compiler or an import."""
    warm: set[str] = set()
    for players, key in product((lobby.usual_players(), 1), lobby.sheets):
        for name in sorted(set(lobby.agents.names(lobby.setup(key, players))) - warm):
            game = lobby.start(key, [name] * players)
            screens.review(game)
            for step in (0, len(game.record.actions)):
                screens.position(game.record, step)
            warm.add(name)
    gc.freeze()  # A garbage collection over torch's objects could delay a click by 200 ms.


def address(listener: socket.socket) -> str:
    """Return the address at which a browser finds the page."""
    return f"http://{HOST}:{listener.getsockname()[1]}"


def web_server(lobby: Lobby) -> uvicorn.Server:
    """Return a server to `run` on the socket from `listen`."""
    # Uvicorn's own log config would close every log handler in the process.
    config = uvicorn.Config(create_app(lobby), log_config=None, log_level="warning", ws="none")
    return uvicorn.Server(config)


@contextmanager
def in_background(lobby: Lobby) -> Iterator[str]:
    """Serve from a thread, on any free port, and yield the address."""
    with listen(0) as listener:
        server = web_server(lobby)
        thread = Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield address(listener)
        finally:
            server.should_exit = True
            thread.join()
