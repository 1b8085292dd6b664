"""The server's routes. They all run on one thread, so moves cannot interleave."""

import secrets
from collections import OrderedDict
from importlib import resources
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from ...formats import documents
from ...formats.decoding import decode_text
from ...formats.errors import InputError, whole_number
from ...formats.json_documents import parse_json
from ...formats.schema import M, Model, Whole, validate
from ...game import records
from . import screens
from .guards import limited_body, only_own_page, refusal
from .live_game import LiveGame
from .lobby import Lobby
from .screens import Json
from .uploads import uploaded_record, uploaded_sheet

MAX_GAMES = 200
MAX_REQUEST_BYTES = 4096
_MEDIA = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


class NewGame(Model):
    sheet: str
    seats: tuple[str, ...]


class Change(Model):
    version: Whole  # The version of the game that the page last saw.


class Move(Change):
    action: Whole


class Seating(Change):
    seats: tuple[str, ...]  # A player for each vacant seat.


class HeldGames:
    """Games by id. Past the limit, the least recently used is dropped."""

    def __init__(self) -> None:
        self._games: OrderedDict[str, LiveGame] = OrderedDict()

    def add(self, game: LiveGame) -> Json:
        """Hold a game under a new id, and return its position with that id."""
        key = secrets.token_urlsafe(9)
        self._games[key] = game
        if len(self._games) > MAX_GAMES:
            self._games.popitem(last=False)
        return {"id": key} | screens.current(game)

    def get(self, key: str, version: int | None = None) -> LiveGame:
        """Return a game. If a `version` is given, the game must not have changed since then."""
        if key not in self._games:
            cause = f"the server was restarted, or it has {MAX_GAMES} newer games"
            raise HTTPException(404, f"This game is no longer held: {cause}.")
        self._games.move_to_end(key)
        if version not in (None, self._games[key].version):
            raise HTTPException(409, "The game has moved on since then, so nothing was changed.")
        return self._games[key]


def create_app(lobby: Lobby) -> FastAPI:
    """Return the web application that serves the page and the games of this lobby."""
    app = FastAPI(openapi_url=None)  # Its documentation pages would load scripts from the internet.
    app.middleware("http")(only_own_page)
    for kind in (InputError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _explain)
    games = HeldGames()
    _add_sheets(app, lobby)
    _add_games(app, lobby, games)
    _add_advice(app, games)
    _add_page(app)
    return app


def _add_sheets(app: FastAPI, lobby: Lobby) -> None:
    @app.get("/api/menu")
    async def menu() -> Json:
        return screens.menu(lobby)

    @app.get("/api/offer")
    async def offer(sheet: str, players: int) -> Json:
        return screens.offer(lobby, sheet, players)

    @app.post("/api/sheets")
    async def open_sheet(request: Request, name: str = "sheet") -> Json:
        data, file = await limited_body(request, documents.MAX_BYTES), records.label(name)
        key = lobby.add_sheet(uploaded_sheet(data, file), file)
        return screens.menu(lobby) | {"opened": key}


def _add_games(app: FastAPI, lobby: Lobby, games: HeldGames) -> None:
    @app.post("/api/games")
    async def start(request: Request) -> Json:
        new = await _read(request, NewGame)
        return games.add(lobby.start(new.sheet, new.seats))

    @app.post("/api/records")
    async def resume(request: Request, name: str = "record") -> Json:
        data = await limited_body(request, records.MAX_BYTES)
        return games.add(lobby.resume(uploaded_record(data, records.label(name))))

    @app.get("/api/games/{key}")
    async def show(key: str) -> Json:
        return screens.current(games.get(key))

    @app.post("/api/games/{key}/move")
    async def move(key: str, request: Request) -> Json:
        asked = await _read(request, Move)
        games.get(key, asked.version).move(asked.action)
        return await show(key)

    @app.post("/api/games/{key}/undo")
    async def undo(key: str, request: Request) -> Json:
        games.get(key, (await _read(request, Change)).version).undo()
        return await show(key)

    @app.get("/api/games/{key}/seats")
    async def vacancies(key: str) -> Json:
        return screens.vacancies(lobby, games.get(key))

    @app.post("/api/games/{key}/seats")
    async def reseat(key: str, request: Request) -> Json:
        asked = await _read(request, Seating)
        lobby.reseat(games.get(key, asked.version), asked.seats)
        return await show(key)

    @app.get("/api/games/{key}/record")
    async def record(key: str) -> Response:
        return Response(records.record_text(games.get(key).saved()), media_type="application/json")


def _add_advice(app: FastAPI, games: HeldGames) -> None:
    @app.get("/api/games/{key}/hints")
    async def hints(key: str, version: int, adviser: str | None = None) -> Json:
        return screens.hints(games.get(key, version), adviser)

    @app.get("/api/games/{key}/review")
    async def review(key: str, version: int, adviser: str | None = None) -> Json:
        return screens.review(games.get(key, version), adviser)

    @app.get("/api/games/{key}/mean")
    async def mean(key: str, version: int, adviser: str | None = None) -> Json:
        return screens.mean_score(games.get(key, version), adviser)

    @app.get("/api/games/{key}/positions/{step}")
    async def position(key: str, step: int, version: int) -> Json:
        record = games.get(key, version).record.public()
        step = whole_number("step", step, 0, len(record.actions))
        return screens.position(record, step, news_from=step - 1)


def _add_page(app: FastAPI) -> None:
    """Serve the page's files. They are read once here, so no request ever leads to the disk."""
    folder = resources.files(__package__) / "page"
    files = {f.name: f.read_bytes() for f in folder.iterdir() if f.name.endswith(tuple(_MEDIA))}
    files["icon.svg"] = screens.icon().encode()

    @app.get("/")
    @app.get("/{name}")
    async def page(name: str = "index.html") -> Response:
        if name not in files:
            raise HTTPException(404)
        return Response(files[name], media_type=_MEDIA[name.rpartition(".")[2]])


async def _read(request: Request, model: type[M]) -> M:
    data = await limited_body(request, MAX_REQUEST_BYTES)
    return validate(model, parse_json(decode_text(data, "request", MAX_REQUEST_BYTES), "request"))


async def _explain(_: Request, error: Any) -> Response:
    """Turn an error into an answer whose message the page can show."""
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail)
    if isinstance(error, RequestValidationError):
        return refusal(400, f"{error.errors()[0]['loc'][-1]} must be a whole number")
    return refusal(400, str(error))
