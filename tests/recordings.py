"""Play the games that `fixtures/` records, through public names alone.

Run it in a release's own venv to record that release: `python tests/recordings.py FOLDER`.
"""

import hashlib
import sys
from pathlib import Path

import numpy as np

from echt_spitze.agents import load_agent
from echt_spitze.envs import GameBatch

FIXTURES = Path(__file__).parent / "fixtures"
SHEETS = ("level1", "level2", "level3", "mini")
MATCHES = [
    *((a, sheet, n) for a in ("greedy-v0", "best-v0") for sheet in SHEETS for n in (1, 2, 3, 4)),
    *(("ppo-v0", sheet, 2) for sheet in SHEETS[:3]),
]
LATER_MATCHES = [
    (agent, sheet, players)
    for agent in ("best-v1", "general-v0")
    for players, sheet in enumerate(SHEETS, 1)
]
GAMES, STEPS = 8, 250


def play(name, sheet, players, recorded=None):
    """The agent's moves, and a hash of all that the games showed. They follow `recorded` moves."""
    agent, games = load_agent(name, sheet, players), GameBatch(GAMES, players, sheet)
    now, moves, digest = games.reset(seed=1), [], hashlib.sha256()
    for step in range(STEPS):
        moves.append(agent.act_batch(now))
        now = games.step(moves[-1] if recorded is None else recorded[step])
        digest.update(b"".join(array.tobytes() for array in now))
    return np.array(moves, np.int8), digest.hexdigest()


def record_moves(path, matches):
    games = {" ".join(map(str, match)): play(*match) for match in matches}
    moves = {name: moves for name, (moves, _) in games.items()}
    digests = {f"{name} hash": digest for name, (_, digest) in games.items()}
    np.savez_compressed(path, **moves, **digests)


def record(folder):
    record_moves(folder / "moves-v0.npz", MATCHES)
    record_moves(folder / "moves-later-agents.npz", LATER_MATCHES)


if __name__ == "__main__":
    record(Path(sys.argv[1]))
