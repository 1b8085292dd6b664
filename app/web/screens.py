"""Build the JSON that the page shows: the menu, a position, hints and a review.

A position is built only from its view, so the page cannot show another player's secret marks.
"""

from collections.abc import Sequence

from ...display.commentary import Event, events, latest_marks
from ...display.standing import slots_on_table
from ...evaluation.match import win_shares
from ...formats.errors import one_of
from ...game.compiled_sheets import face_code
from ...game.records import PERSON, Record
from ...game.setup import GameSetup
from ...game.sheets.model import Sheet
from ...game.sheets.names import SHIPPED
from ...game.state import DRAFT, MARK, OVER, PHASE_NAMES, REROLL
from . import pieces, wording
from .advice import Adviser
from .live_game import LiveGame
from .lobby import Lobby
from .pieces import Json
from .player_names import seat_names, short_name


def icon() -> str:
    """Return the picture for the browser's tab."""
    return str(pieces.die(face_code("5x"))["picture"])


def menu(lobby: Lobby) -> Json:
    """Return what the start page offers."""
    cards = [_card(key, sheet) | {"file": file} for key, (sheet, file) in lobby.sheets.items()]
    return {"sheets": cards, "players": lobby.usual_players(), "families": SHIPPED}


def offer(lobby: Lobby, key: str, players: int) -> Json:
    """Return a sheet chosen on the start page, with its rules and its agents."""
    setup = lobby.setup(key, players)
    agents = _options(lobby.agents.names(setup))
    return _card(key, setup.sheet) | {"rules": _rules(setup), "agents": agents}


def current(game: LiveGame) -> Json:
    """Return the game as it stands, for the person who is to move.

    At the end it is shown for the person with the most points, or without people for the winner.
    """
    record, state = game.record, game.record.state
    persons = [seat for seat, name in enumerate(record.names) if name == PERSON]
    viewer = _leader(record.scores, persons) if game.over else int(state["seat"])
    last_move = max(record.steps_of(viewer), default=0)
    return position(record, len(record.actions), viewer, last_move) | {
        "version": game.version,
        "undo": _undo(game),
        "people": game.people,
        "vacant": game.vacant,
        "holds_secrets": game.holds_secrets(),
        "advisers": _options([adviser.name for adviser in game.advisers]),
    }


def position(record: Record, step: int, viewer: int | None = None, news_from: int = 0) -> Json:
    """Return the position after `step` actions. Events from the step `news_from` on count as new.

    The `viewer` is the seat whose sheet is shown large. By default it is the mover, or at the end
    the winner.
    """
    setup, view = record.setup, record.replay.views[step]
    sheet, over, names = setup.sheet, view["phase"] == OVER, seat_names(record, step)
    scores, latest = view["scores"][: setup.players], latest_marks(record, step)
    if viewer is None:
        viewer = _leader(scores.tolist()) if over else int(view["seat"])
    return {
        "sheet": sheet.name,
        "rules": _rules(setup),
        "round": int(view["round"]) + 1,
        "rounds": int(setup.rules["rounds"]),
        "ending": wording.ending(setup),
        "ended": wording.why_it_ended(setup, view, names) if over else None,
        "takeovers": list(wording.takeovers(record)),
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
        "sources": pieces.sources(sheet, solo=setup.players == 1),
        "seats": [
            {"name": name, "person": record.names_at(step)[seat] == PERSON}
            | pieces.standing(setup, view, seat, int(latest[seat]))
            for seat, name in enumerate(names)
        ],
        "log": [_entry(record, event, news_from) for event in events(record, step, rounds=2)],
    }


def vacancies(lobby: Lobby, game: LiveGame) -> Json:
    """Return the agents that the record names but the server lacks, and who could replace them.

    A missing agent is `changed` if the server has another checkpoint with the same path.
    """
    names, offered = game.record.names, lobby.agents.names(game.record.setup)
    missing = [
        {"seat": seat, "name": names[seat], "changed": names[seat] in offered}
        for seat in game.vacant
    ]
    return {"missing": missing, "agents": _options(offered)}


def hints(game: LiveGame, name: str | None = None) -> Json:
    """Return an adviser's numbers for the legal moves. A finished game has none."""
    return {"estimates": {}} if game.over else _adviser(game, name).hints(game.record)._asdict()


def review(game: LiveGame, name: str | None = None) -> Json:
    """Return an adviser's verdict on every move that is no longer secret."""
    adviser, record, moves = _adviser(game, name), game.record.public(), []
    for verdict in adviser.review(record):
        view = record.replay.views[verdict.step]
        details = {
            "played_text": wording.move_text(record.setup, view, verdict.played),
            "better_text": wording.move_text(record.setup, view, verdict.better),
            "who": seat_names(record, verdict.step)[view["seat"]],
            "person": record.names_at(verdict.step)[view["seat"]] == PERSON,
            "round": int(view["round"]) + 1,
        }
        moves.append(verdict._asdict() | details)
    return {"measure": adviser.measure, "moves": moves}


def mean_score(game: LiveGame, name: str | None = None) -> Json:
    """Return an adviser's mean score on the sheet of a solo game."""
    return {"mean": _adviser(game, name).mean_solo_score}


def _adviser(game: LiveGame, name: str | None) -> Adviser:
    by_name = {adviser.name: adviser for adviser in game.advisers}
    return game.advisers[0] if name is None else by_name[one_of("adviser", name, by_name)]


def _card(key: str, sheet: Sheet) -> Json:
    return {"id": key, "name": sheet.name, "picture": pieces.side_picture(sheet, 0)}


def _options(agents: Sequence[str]) -> list[tuple[str, str]]:
    """Return the options for a menu of agents, each as its full name and the name to show."""
    return [(name, short_name(name, agents)) for name in agents]


def _leader(scores: Sequence[int], among: Sequence[int] = ()) -> int:
    return max(among or range(len(scores)), key=scores.__getitem__)


def _rules(setup: GameSetup) -> Json:
    dice = [list(die) for die in setup.sheet.dice[: setup.players + 2]]
    return {"lines": wording.sheet_rules(setup), "dice": dice, "solo": setup.players == 1}


def _undo(game: LiveGame) -> Json | None:
    """Say what Undo takes back, without telling a secret mark from a pass.

    `shared` means that other people are affected, so the page must ask first.
    """
    if (step := game.undo_step()) is None:
        return None
    state, several = game.record.replay.states[step], len(game.people) > 1
    name = seat_names(game.record)[state["seat"]]
    whose = "your" if name == "You" else f"{name}'s"
    if several and state["phase"] >= MARK and game.is_settled(step):
        whose = "everyone's"
    kinds = {DRAFT: "choice of a die", REROLL: "choice to keep or re-roll"}
    return {
        "what": f"{whose} {kinds.get(int(state['phase']), 'marks')} in round {state['round'] + 1}",
        "shared": several and not game.is_own_secret(step),
    }


def _entry(record: Record, event: Event, news_from: int) -> Json:
    """Return the log's line for an event. Lines from the move `news_from` on are marked as new.

    A seat can pass to another agent during a game, so the line names whoever held the seat then.
    """
    states = record.replay.states
    moves = (states["seat"][: event.step + 1] == event.seat).nonzero()[0]
    before, after = states[event.step : event.step + 2]
    explanations = wording.bonuses_explained(record.setup, before, after, event.seat)
    return {
        "round": event.round,
        "seat": event.seat,
        "who": seat_names(record, int(moves[-1]))[event.seat],
        "text": event.text,
        "points": event.points,
        "why": " ".join(explanations) if before["phase"] >= MARK else "",
        "missed": [pieces.die(face) for face in event.missed],
        "new": event.step >= news_from,
    }
