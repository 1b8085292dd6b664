"""What several test files share."""

import copy
import csv
import json
import time
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

from echt_spitze.agents.checkpoint import BEST, LATEST, read_checkpoint
from echt_spitze.envs import echt_spitze_v0
from echt_spitze.game.deals import compile_script, rolls_of
from echt_spitze.game.games import Games
from echt_spitze.game.records import parse_record
from echt_spitze.game.reset_options import ResetOptions
from echt_spitze.game.sheets.names import SHIPPED
from echt_spitze.game.sheets.reading import parse_sheet
from echt_spitze.game.state import MARK, PASS, REROLL
from echt_spitze.training import train

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
REFERENCE_GAMES = [json.loads(line) for line in (DATA / "games.jsonl").read_text().splitlines()]
EVERY_SETTING = [(sheet, players) for sheet in SHIPPED for players in (1, 2, 3, 4)]
TINY_BENCHMARK = {
    "algorithms": [
        {"config": "ppo-plain", "overrides": {"settings": {"games": 8, "layers": [8]}}},
        {"config": "td", "overrides": {"settings": {"games": 8, "width": 8}}},
    ],
    "tasks": [{"sheet": "mini", "players": 2}],
    "seeds": 2,
    "steps": 1000,
    "games": 100,
    "checks": {"count": 2, "games": 8},
    "workers": 1,
}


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
    """What no stop may change: both checkpoints' weights, and the metrics without their times."""
    weights = [read_checkpoint(folder / name).weights.arrays for name in (LATEST, BEST)]
    return weights, [row | {"seconds": None} for row in csv_rows(folder / "metrics.csv")]


def tiny_run(config, out, overrides=None, **options):
    """A few batches of 128 steps on `mini`, with one of the policy learners."""
    small = {"env.sheet": "mini", "steps": 600, "threads": 1, "checks.count": 2, "checks.games": 4}
    small |= {"settings.games": 8, "settings.horizon": 16, "settings.minibatch": 64}
    overrides = overrides or {}
    if overrides.get("settings.network", "plain") in ("plain", "spaces") and "cells" not in str(
        config
    ):
        small["settings.layers"] = [8]
    return train(config, small | overrides, out=out, progress=False, **options)


def without_times(benchmark_result):
    return [run | {"seconds": None} for run in benchmark_result.runs]


def read_record(path):
    return parse_record(path.read_bytes())


def csv_rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def assert_plays_fair(agent):
    """It moves alike in games that differ only in dice to come, or in a rival's secret marks."""
    setup, rolls = agent.setup, rolls_of(2, 100, agent.setup.players)
    secrets = 0

    def moves_until_the_reroll(script, round_):
        games = Games(
            setup, np.zeros(1, int), [ResetOptions(compile_script(script, setup.players))]
        )
        while games.turn(0)[:2] < (round_, MARK):
            yield (action := agent.choose(games.views(games.rows))[0])
            if games.turn(0)[:2] == (round_, REROLL):
                return
            games.play_one(0, action)

    for round_ in (0, 3):
        other = rolls_of(3, 100, setup.players)
        other[: round_ + 1] = [*rolls[:round_], [rolls[round_][0], other[round_][1]]]
        assert [*moves_until_the_reroll(rolls, round_)] == [*moves_until_the_reroll(other, round_)]

    games = Games(setup, np.array([2]))
    while len(rows := games.running()):
        passed, (round_, phase, seat) = copy.deepcopy(games), games.turn(0)
        games.play(rows, agent.choose(games.views(rows)))
        if phase >= MARK and games.turn(0)[:2] == (round_, MARK) and games.turn(0)[2] != seat:
            passed.play_one(0, PASS)
            secrets += games.states["fresh"][0, seat] != passed.states["fresh"][0, seat]
            assert agent.choose(games.views(rows)) == agent.choose(passed.views(rows))
    assert secrets or setup.players == 1
