"""Save the games of a match as records, which the browser can open."""

from collections.abc import Sequence
from pathlib import Path

from ...agents.base import Agent
from ...formats.errors import InputError
from ...game.arrays import Ints
from ...game.deals import rolls_of
from ...game.records import Record, label, record_text
from ...game.state import OVER
from ..match import Moves


class RecordWatcher:
    """A watcher that writes each game to `folder` as it ends, and keeps only unfinished ones.

    `agents` and `seating` must be those that are given to `play_games`. No file is ever replaced.
    """

    def __init__(self, folder: Path, agents: Sequence[Agent], seating: Ints) -> None:
        self.folder, self.seating, self.setup = folder, seating, agents[0].setup
        self.names = [label(agent.name) for agent in agents]
        self._actions: dict[int, list[int]] = {}
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{folder}: cannot make this folder: {error.strerror}") from None
        if any(folder.glob("game-*.json")):
            raise InputError(f"{folder}: it holds game records already; choose another folder")

    def __call__(self, moves: Moves) -> None:
        for game, action in zip(moves.games.tolist(), moves.actions.tolist(), strict=True):
            self._actions.setdefault(game, []).append(action)
        ended = moves.after["phase"] == OVER
        for game, deal, last in zip(
            moves.games[ended], moves.deals[ended], moves.after[ended], strict=True
        ):
            names = tuple(self.names[agent] for agent in self.seating[game])
            rolls = rolls_of(int(deal), int(last["round"]) + 1, self.setup.players)
            actions = tuple(self._actions.pop(game))
            self._write(game, Record(self.setup.of(last), names, rolls, actions))

    def _write(self, game: int, record: Record) -> None:
        path = self.folder / f"game-{game + 1:0{len(str(len(self.seating)))}}.json"
        data = record_text(record).encode()
        try:
            with path.open("xb") as file:
                file.write(data)
        except OSError as error:
            if not isinstance(error, FileExistsError):
                path.unlink(missing_ok=True)
            raise InputError(f"{path}: cannot write it: {error.strerror}") from None
