"""What the page shows, as JSON: words, pictures, and where each legal move is to be clicked.

A position is built from its view alone, so it cannot show more than its mover knows.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ...envs.display import artwork
from ...envs.display.commentary import events
from ...envs.display.drawing import svg
from ...envs.display.standing import Pencil, after, pencil_of, slots_on_table, tallies, within_reach
from ...envs.display.text import action_text, counted
from ...envs.game.compiled_sheets import face_code, face_text
from ...envs.game.setting import Setting
from ...envs.game.state import (
    DRAFT,
    EXTRA,
    FIRST_MARK,
    OVER,
    PASS,
    PHASE_NAMES,
    REROLL,
    SEATS,
    State,
)
from ...envs.records import PERSON, Record
from ...envs.sheets import geometry
from ...envs.sheets.model import Sheet
from ...evaluation.match import win_shares
from . import advice
from .live_game import LiveGame
from .lobby import Lobby

Json = dict[str, Any]


def icon() -> str:
    return svg(artwork.alone(artwork.die(face_code("5x")), "Echt Spitze"))


def menu(lobby: Lobby) -> Json:
    """The sheets on offer, each with its agents for 1 to 4 players."""
    sheets = [
        {
            "id": key,
            "name": sheet.name,
            "picture": _side(sheet, 0, artwork.BLANK),
            "agents": [lobby.agent_names(Setting(sheet, n + 1)) for n in range(SEATS)],
        }
        for key, sheet in lobby.sheets.items()
    ]
    return {"sheets": sheets, "players": lobby.usual_players()}


def current(game: LiveGame) -> Json:
    """The game as it stands, for the person who is to move."""
    record, state = game.record, game.record.state
    viewer = (game.people or [0])[0] if game.over else int(state["seat"])
    last = game.last_step_by([viewer])
    return position(record, len(record.actions), viewer, last or 0) | {
        "version": game.version,
        "can_undo": game.last_step_by(game.people) is not None,
        "people": game.people,
    }


def position(record: Record, step: int, viewer: int | None = None, news_from: int = 0) -> Json:
    """The position after `step` actions. Events from the step `news_from` on count as new."""
    setting, view, names = record.setting, record.replay.views[step], seat_names(record.names)
    sheet, over = setting.sheet, bool(view["phase"] == OVER)
    viewer = int(view["seat"]) if viewer is None else viewer
    sets, rounds = counted(sheet.sets_to_end, "icon set"), int(setting.rules["rounds"])
    log = [
        {"round": e.round, "who": names[e.seat], "text": e.text, "points": e.points}
        | {"new": e.step >= news_from}
        for e in events(record, step, rounds=2)
    ]
    return {
        "sheet": sheet.name,
        "round": int(view["round"]) + 1,
        "rounds": rounds,
        "ending": f"The game ends when someone completes {sets}, or after round {rounds}.",
        "phase": PHASE_NAMES[view["phase"]],
        "xs": int(view["xs"]),
        "chain": sheet.extras == "chain",
        "viewer": viewer,
        "winners": _winners(setting, view) if over else [],
        "dice": [_die(view, slot) for slot in slots_on_table(setting, view)],
        "moves": [_move(setting, view, action) for action in record.legal(step)],
        "reach": _reach(setting, view, viewer) if view["phase"] == REROLL else [],
        "sources": _sources(sheet),
        "seats": [_seat(setting, view, seat, name) for seat, name in enumerate(names)],
        "log": log,
    }


def hints(game: LiveGame) -> Json:
    values = {} if game.over else advice.hints(game.adviser, game.record)
    return _adviser(game) | {"values": values}


def review(game: LiveGame) -> Json:
    record = game.record.public()
    sheet, moves = record.setting.sheet, []
    for verdict in advice.review(game.adviser, record):
        view = record.replay.views[verdict.step]
        words = {
            "played_text": action_text(sheet, view, verdict.played),
            "better_text": action_text(sheet, view, verdict.better),
        }
        where = {"seat": int(view["seat"]), "round": int(view["round"]) + 1}
        moves.append(verdict._asdict() | words | where)
    return _adviser(game) | {"moves": moves}


def seat_names(names: Sequence[str]) -> list[str]:
    """The only person is "You", and seats that share a name get their numbers."""
    alone = names.count(PERSON) == 1
    shown = [("You" if alone else "Player") if name == PERSON else name for name in names]
    numbered = {name for name in shown if shown.count(name) > 1}
    return [
        name if name not in numbered else f"{name} {n}" if name == "Player" else f"{name} ({n})"
        for n, name in enumerate(shown, 1)
    ]


def _adviser(game: LiveGame) -> Json:
    return {"adviser": game.adviser.name, "unit": advice.unit_of(game.adviser)}


def _winners(setting: Setting, view: State) -> list[int]:
    return win_shares(view["scores"][None, : setting.players])[0].nonzero()[0].tolist()


@lru_cache(maxsize=256)
def _side(sheet: Sheet, side: int, pencil: Pencil) -> str:
    return svg(artwork.side_picture(sheet, side, pencil))


@lru_cache(maxsize=16)
def _sources(sheet: Sheet) -> list[Json]:
    return [
        {"name": name, "picture": svg(artwork.alone(emblem, name)), "worth": worth, "spaces": n}
        for name, emblem, worth, n in artwork.sources(sheet)
    ]


def _die(view: State, slot: int) -> Json:
    face = int(view["dice"][slot])
    text = face_text(face)
    return {"slot": slot, "text": text, "picture": svg(artwork.alone(artwork.die(face), text))}


def _seat(setting: Setting, view: State, seat: int, name: str) -> Json:
    pencil = pencil_of(setting, view, seat)
    return {
        "name": name,
        "score": int(view["scores"][seat]),
        "side": pencil.side,
        "sides": [_side(setting.sheet, side, pencil) for side in range(2)],
        "tallies": [tally._asdict() for tally in tallies(setting, view, seat)],
    }


def _move(setting: Setting, view: State, action: int) -> Json:
    """A legal move. Its `box` is on the mover's side; without one it is a plain button."""
    sheet, seat = setting.sheet, int(view["seat"])
    move: Json = {"action": action, "text": action_text(sheet, view, action)}
    if view["phase"] == DRAFT:
        slot, line = divmod(action, geometry.LINES)
        move["slot"] = slot
        move["box"] = _percent(sheet, artwork.line_box(line))
        move["line"] = _percent(sheet, artwork.line_box(line, artwork.side_length(sheet)))
        move["reach"] = _reach(setting, after(setting, view, action), seat)
    elif FIRST_MARK <= action < PASS:
        space = geometry.SIDE * int(view["sides"][seat]) + action - FIRST_MARK
        then = after(setting, view, action)
        move["box"] = _percent(sheet, artwork.space_box(space))
        move["extras"] = int(then["xs"]) if then["phase"] == EXTRA != view["phase"] else 0
    return move


def _reach(setting: Setting, view: State, seat: int) -> list[list[float]]:
    spaces = geometry.spaces_in(within_reach(setting, view, seat))
    return [_percent(setting.sheet, artwork.space_box(space)) for space in spaces]


def _percent(sheet: Sheet, box: artwork.Box) -> list[float]:
    return [round(100 * length / artwork.side_length(sheet), 2) for length in box]
