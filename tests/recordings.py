"""Plays the games that `fixtures/` records, through public names alone.

Run it in a release's own venv to record that release: `python tests/recordings.py FOLDER`.
"""

import gzip
import hashlib
import pickle
import sys
from pathlib import Path

import gymnasium
import numpy as np

from echt_spitze.agents import load_agent
from echt_spitze.envs import GameBatch, echt_spitze_v0
from echt_spitze.evaluation import evaluate, tournament

FIXTURES = Path(__file__).parent / "fixtures"
ID = "echt_spitze.envs:EchtSpitze-v0"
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


def in_mid_game():
    """What a user may have pickled."""
    run = Path("tests/fixtures/format-1")  # a relative path, which the pickles will hold
    aec, batch = echt_spitze_v0.env(3, "level3", illegal="replace"), GameBatch(4, sheet="mini")
    aec.reset(seed=1, options={"rolls": [[[1, 2, 3, 4, 5], [5, 4, 3, 2, 1]]] * 9})
    batch.reset(seed=1, start=batch.reset(seed=2).observation[0])
    found = {"aec": aec, "batch": batch, "vector": gymnasium.make_vec(ID, 3, sheet="mini")}
    for opponent in ("random", "greedy-v0", "best-v0"):
        found[opponent] = gymnasium.make(ID, sheet="mini", opponent=opponent)
    for algorithm in ("ppo", "dqn"):
        found[algorithm] = gymnasium.make(ID, opponent=str(run / f"run-{algorithm}"))
    for env in found.values():
        if hasattr(env, "np_random"):
            env.reset(seed=1)
        carry_on(env, 9)
    return found


def carry_on(env, steps):
    """Play the first legal action, through restarts, and hash the observations."""
    digest = hashlib.sha256()
    for _ in range(steps):
        if isinstance(env, GameBatch):
            seen = env.step(env.sample()).observation
        elif hasattr(env, "last"):
            observation, _, over, _, _ = env.last()
            env.reset() if over else env.step(observation["action_mask"].argmax())
            seen = observation["observation"]
        else:
            seen, _, over, _, _ = env.step(env.unwrapped.action_masks().argmax(-1))
            if over is True:
                env.reset()
        digest.update(seen.tobytes())
    return digest.hexdigest()


def record_moves(path, matches):
    games = {" ".join(map(str, match)): play(*match) for match in matches}
    moves = {name: moves for name, (moves, _) in games.items()}
    digests = {f"{name} hash": digest for name, (_, digest) in games.items()}
    np.savez_compressed(path, **moves, **digests)


def record(folder):
    record_moves(folder / "moves-v0.npz", MATCHES)
    envs = in_mid_game()
    pickles = {name: pickle.dumps(env) for name, env in envs.items()}
    stored = {name: (pickles[name], carry_on(env, 200)) for name, env in envs.items()}
    results = [
        evaluate("greedy", sheet="mini", players=1, games=9, adjust=True),
        tournament(["greedy", "random"], sheet="mini", games=8),
    ]
    data = {"environments": stored, "results": [(pickle.dumps(r), r.as_dict()) for r in results]}
    (folder / "pickles-v0.gz").write_bytes(gzip.compress(pickle.dumps(data), mtime=0))
    record_moves(folder / "moves-later-agents.npz", LATER_MATCHES)


if __name__ == "__main__":
    record(Path(sys.argv[1]))
