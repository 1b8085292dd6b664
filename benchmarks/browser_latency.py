"""Measure the response times of the browser game's running server."""

import json
import statistics
import time
from typing import Any
from urllib.request import ProxyHandler, build_opener

from echt_spitze.app.web.lobby import Lobby
from echt_spitze.app.web.serving import in_background, warm_up

_open = build_opener(ProxyHandler({})).open  # Bypass any proxy, since the server is local.


def browser_latency(sheet: str = "level3", players: int = 4, games: int = 3) -> dict[str, float]:
    """Return the median and worst milliseconds of a move and of a hint, in games against `best`.

    A move's time covers the person's move, every agent's move that follows it, and drawing the
    sheets. The defaults are the slowest shipped setup.
    """
    lobby = Lobby(seed=0)
    warm_up(lobby)
    times: dict[str, list[float]] = {"move": [], "hint": []}
    with in_background(lobby) as address:
        for _ in range(games):
            seats = ["person"] + ["best"] * (players - 1)
            screen, _ = _ask(f"{address}/api/games", {"sheet": sheet, "seats": seats})
            game = f"{address}/api/games/{screen['id']}"
            while screen["moves"]:
                hints, taken = _ask(f"{game}/hints?version={screen['version']}")
                times["hint"].append(taken)
                screen, taken = _ask(
                    f"{game}/move", {"version": screen["version"], "action": hints["best"]}
                )
                times["move"].append(taken)
    return {
        f"{kind}_{name}_ms": summary(taken)
        for kind, taken in times.items()
        for name, summary in (("median", statistics.median), ("worst", max))
    }


def _ask(url: str, body: Any = None) -> tuple[Any, float]:
    """Return the server's answer to a request, and the milliseconds that it took."""
    start = time.perf_counter()
    with _open(url, body and json.dumps(body).encode()) as response:
        data = response.read()
    return json.loads(data), 1000 * (time.perf_counter() - start)
