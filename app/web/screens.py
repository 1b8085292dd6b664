"""What the page shows, as JSON: the menu, a position, hints and a review.

A position is built from its view alone, so it cannot show more than its mover knows.
"""

from collections.abc import Sequence

from ...agents.search.agent import SearchAgent
from ...display.commentary import Event, events, latest_marks
from ...display.standing import slots_on_table
from ...evaluation.match import win_shares
from ...formats.errors import one_of
from ...game.compiled_sheets import face_code
from ...game.records import PERSON, Record
from ...game.setup import GameSetup
from ...game.sheets.model import Sheet
from ...game.sheets.names import MAX_NUMBER, SHIPPED
from ...game.state import DRAFT, OVER, PHASE_NAMES, REROLL, SEATS
from . import advice, pieces, wording
from .live_game import LiveGame
from .lobby import Lobby
from .pieces import Json


def icon() -> str:
    return str(pieces.die(face_code("5x"))["picture"])


def menu(lobby: Lobby) -> Json:
    return {
        "sheets": [offer(lobby, key) for key in lobby.sheets],
        "players": lobby.usual_players(),
        "families": SHIPPED,
        "last_number": MAX_NUMBER,
    }


def offer(lobby: Lobby, key: str) -> Json:
    """A sheet to choose, with its agents for 1 to 4 players."""
    sheet = lobby.sheet(key)
    return {
        "id": key,
        "name": sheet.name,
        "picture": pieces.side_picture(sheet, 0),
        "rules": _rules(sheet),
        "agents": [lobby.agent_names(GameSetup(sheet, n + 1)) for n in range(SEATS)],
    }


def current(game: LiveGame) -> Json:
    """The game as it stands, for the person who is to move.

    At the end it is shown for the person with the most points, or without people for the winner.
    """
    record, state = game.record, game.record.state
    persons = [seat for seat, name in enumerate(record.names) if name == PERSON]
    viewer = _leader(record.scores, persons) if game.over else int(state["seat"])
    last = game.last_step_by([viewer])
    return position(record, len(record.actions), viewer, last or 0) | {
        "version": game.version,
        "can_undo": game.undo_step() is not None,
        "undo": _undo(game),
        "people": game.people,
        "vacant": game.vacant,
        "holds_secrets": game.holds_secrets(),
        "advisers": [adviser.name for adviser in game.advisers],
    }


def position(record: Record, step: int, viewer: int | None = None, news_from: int = 0) -> Json:
    """The position after `step` actions. Events from the step `news_from` on count as new.

    The `viewer`, whose sheet is shown large, is by default the mover, or at the end the winner.
    """
    setup, view = record.setup, record.replay.views[step]
    sheet, over, names = setup.sheet, view["phase"] == OVER, wording.seat_names(record.names)
    scores, latest = view["scores"][: setup.players], latest_marks(record, step)
    if viewer is None:
        viewer = _leader(scores.tolist()) if over else int(view["seat"])
    return {
        "sheet": sheet.name,
        "rules": _rules(sheet),
        "round": int(view["round"]) + 1,
        "rounds": int(setup.rules["rounds"]),
        "ending": wording.ending(setup),
        "ended": wording.why_it_ended(setup, view, names) if over else None,
        "phase": PHASE_NAMES[view["phase"]],
        "xs": int(view["xs"]),
        "chain": sheet.extras == "chain",
        "viewer": viewer,
        "winners": win_shares(scores[None])[0].nonzero()[0].tolist() if over else [],
        "dice": [
            {"slot": slot} | pieces.die(int(view["dice"][slot]))
            for slot in slots_on_table(setup, view)
        ],
        "moves": [pieces.move(setup, view, action) for action in record.legal(step)],
        "reach": pieces.reach(setup, view, viewer) if view["phase"] == REROLL else [],
        "sources": pieces.sources(sheet),
        "seats": [
            {"name": name, "person": record.names[seat] == PERSON}
            | pieces.standing(setup, view, seat, int(latest[seat]))
            for seat, name in enumerate(names)
        ],
        "log": [_entry(event, names, news_from) for event in events(record, step, rounds=2)],
    }


def vacancies(lobby: Lobby, game: LiveGame) -> Json:
    """The agents that a record names but the server lacks, and those that could replace them."""
    missing = [{"seat": seat, "name": game.record.names[seat]} for seat in game.vacant]
    return {"missing": missing, "agents": lobby.agent_names(game.record.setup)}


def hints(game: LiveGame, name: str | None = None) -> Json:
    adviser = _adviser(game, name)
    if game.over:
        return _about(adviser) | {"values": {}, "estimates": {}, "best": None}
    found = advice.assess(adviser, game.record.replay.views[-1:])
    return _about(adviser) | {
        "values": advice.hints(adviser, game.record),
        "estimates": advice.by_action(found.estimates[0]),
        "best": int(found.best[0]),
    }


def review(game: LiveGame, name: str | None = None) -> Json:
    adviser, record, moves = _adviser(game, name), game.record.public(), []
    for verdict in advice.review(adviser, record):
        view = record.replay.views[verdict.step]
        words = {
            "played_text": wording.move_text(record.setup, view, verdict.played),
            "better_text": wording.move_text(record.setup, view, verdict.better),
        }
        where = {"seat": int(view["seat"]), "round": int(view["round"]) + 1}
        moves.append(verdict._asdict() | words | where)
    return _about(adviser) | {"moves": moves}


def _adviser(game: LiveGame, name: str | None) -> SearchAgent:
    by_name = {adviser.name: adviser for adviser in game.advisers}
    return game.adviser if name is None else by_name[one_of("adviser", name, by_name)]


def _about(adviser: SearchAgent) -> Json:
    unit, measure = advice.unit_of(adviser), advice.measure_of(adviser)
    return {"adviser": adviser.name, "unit": unit, "measure": measure}


def _leader(scores: Sequence[int], among: Sequence[int] = ()) -> int:
    return max(among or range(len(scores)), key=scores.__getitem__)


def _rules(sheet: Sheet) -> Json:
    return {"lines": wording.sheet_rules(sheet), "dice": [list(die) for die in sheet.dice]}


def _undo(game: LiveGame) -> Json | None:
    """Whose move Undo takes back, and of what kind. It must not tell a mark from a pass."""
    if (step := game.undo_step()) is None:
        return None
    state = game.record.replay.states[step]
    kinds = {DRAFT: "choice of a die", REROLL: "choice to keep or re-roll"}
    return {
        "seat": int(state["seat"]),
        "what": f"{kinds.get(int(state['phase']), 'marking')} in round {state['round'] + 1}",
    }


def _entry(event: Event, names: Sequence[str], news_from: int) -> Json:
    return {
        "round": event.round,
        "seat": event.seat,
        "who": names[event.seat],
        "text": event.text,
        "points": event.points,
        "missed": [pieces.die(face) for face in event.missed],
        "new": event.step >= news_from,
    }
