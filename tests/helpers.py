"""What several test files share."""

import csv
import json
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

from echt_spitze.agents.checkpoint import BEST, LATEST, read_checkpoint
from echt_spitze.envs import echt_spitze_v0
from echt_spitze.envs.sheet import SHIPPED, parse_sheet

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
REFERENCE_GAMES = [json.loads(line) for line in (DATA / "games.jsonl").read_text().splitlines()]
EVERY_SETTING = [(sheet, players) for sheet in SHIPPED for players in (1, 2, 3, 4)]


def sheet_of(game):
    """The sheet of a reference game: a shipped name, or the sheet that its text describes."""
    return game["sheet"] if game["sheet"] in SHIPPED else parse_sheet(game["sheet"])


def legal(env):
    return np.flatnonzero(env.last()[0]["action_mask"]).tolist()


def positions(sheet="level1", players=2, seed=0, **options):
    """Yield an environment before each move of one random game."""
    env = echt_spitze_v0.env(players=players, sheet=sheet, **options)
    env.reset(seed=seed)
    rng = np.random.default_rng(seed)
    while not env.last()[2]:
        yield env
        env.step(rng.choice(legal(env)))


@st.composite
def edited(draw, text):
    """`text` with a few stretches replaced by things that upset parsers."""
    awkward = st.sampled_from([*"\n\t :-?#&*!|>[]{},'\"%@()0159xH.\0é", "1e9", "null", "\n  ", ""])
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        text = (
            text[:start]
            + draw(awkward | st.text(max_size=3))
            + text[start + draw(st.integers(0, 4)) :]
        )
    return text


def outcome_of(folder):
    """What must be the same after any stop: both checkpoints' weights, and the metrics but times."""
    weights = [read_checkpoint(folder / name).weights.arrays for name in (LATEST, BEST)]
    rows = csv.DictReader((folder / "metrics.csv").read_text().splitlines())
    return weights, [row | {"seconds": None} for row in rows]
