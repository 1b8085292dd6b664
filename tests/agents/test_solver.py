"""Compare the exact solver with a plain recursion on the public `Simulator`."""

import itertools
import json
import threading
from concurrent.futures import Future
from functools import cache

import numpy as np
import pytest

from echt_spitze.agents import load_agent, solve
from echt_spitze.agents.solver import agent as solver_agent
from echt_spitze.agents.solver import induction, limits
from echt_spitze.envs import GameBatch, InputError, Simulator, sheet_dict
from echt_spitze.evaluation import evaluate
from echt_spitze.game.setup import GameSetup
from helpers import DATA, ROOT

FOUR = ROOT / "examples" / "four.yaml"
BONUS = {"large": 7, "small": 2}


def sheet(front, back, dice, rounds, **more):
    """Make a sheet whose dice have few different faces, which keeps the recursion short."""
    icons = {key: {"name": key} | BONUS for key in "ab" if f"({key})" in front + back}
    grids = {"front": {"grid": front.replace("/", "\n")}, "back": {"grid": back.replace("/", "\n")}}
    rest = {"dice": dice * 2, "star": 3, "sets_to_end": len(icons), "solo_rounds": rounds}
    return {"name": "Odd", "icons": icons} | grids | rest | more


def shortened(name, rounds):
    return sheet_dict(name) | {"solo_rounds": rounds}


ODD_SHEETS = {
    "bubbles back to back, an empty bubble and an early end": sheet(
        "(a) . / () .", ". (b) / (b) .", ["1x 1x 2 2 2 2", "1 1 1 ? ? ?", "2x 2x 2x 2x 2x 2x"], 4,
        sets_to_end=1,
    ),
    "beehives, a shape and reordered numbers": sheet(
        "H (a) / . .", ". H / . (a)", ["1 1 2x 2x 2x 2x", "1x 1x 1x 2 2 2", "1 1 1 1 1 1"], 4,
        hive=2, shapes={"corner": {"grid": "##\n#."} | BONUS},
    ) | {"back": {"grid": ". H\n. (a)", "rows": [2, 1]}},
    "chain": sheet(
        ". . . / . (a) . / . . H", "(a) . . / . . . / . . .",
        ["1x 1x 1x 2 2 2", "2x 2x 2x 2x 2x 2x", "1x 1x 1x 1x 1x 1x"], 2,
        extras="chain", hive=1, shapes={"bar": {"grid": "###"} | BONUS},
    ),
    "4 x 4": sheet(
        "(a) . . . / . . (b) . / . . . . / . . . (b)", ". . . . / . . . . / . . . . / . . . (a)",
        ["4 4 4 4 4 4", "4 4 4 4 1x 1x", "4x 4x 4x 4x 4x 4x"], 3,
    ),
}  # fmt: skip


def recursion(simulator):
    """Return a function from a state's bytes to its value, by trying every move and throw."""

    @cache
    def value(key):
        state = np.frombuffer(key, np.int64)[None]
        seat = simulator.seat(state)[0]
        if seat == Simulator.OVER:
            return float(simulator.scores(state)[0, 0])
        if seat == Simulator.CHANCE:
            faces = throws(simulator.due(state)[0].tobytes())
            rolled = simulator.roll(state.repeat(len(faces), axis=0), faces)
            return np.mean([value(each.tobytes()) for each in rolled])
        actions = np.flatnonzero(simulator.legal(state))
        after = simulator.step(state.repeat(len(actions), axis=0), actions)
        return max(value(each.tobytes()) for each in after)

    @cache
    def throws(due):
        return np.array([*itertools.product(*(range(6 if thrown else 1) for thrown in due))])

    return value


@pytest.mark.parametrize("name", ODD_SHEETS)
def test_every_value_is_that_of_a_plain_recursion_on_the_simulator(name):
    simulator, rng = Simulator(1, ODD_SHEETS[name]), np.random.default_rng(0)
    value, agent = recursion(simulator), load_agent("optimal", ODD_SHEETS[name])
    states = simulator.initial(8)
    assert solve(ODD_SHEETS[name]) == pytest.approx(value(states[0].tobytes()), abs=1e-9)
    while (simulator.seat(states) != Simulator.OVER).any():
        states = simulator.roll(states, rng.integers(6, size=(8, 6)))
        for state in states[simulator.seat(states) == 0]:
            expected = np.full(88, np.nan)
            for action in np.flatnonzero(simulator.legal(state)):
                expected[action] = value(simulator.step(state, [action]).tobytes())
            found = agent.action_values(simulator.observe(state)[0])
            np.testing.assert_allclose(found, expected, atol=1e-5)
        states = simulator.step(states, (simulator.legal(states) * rng.random((8, 88))).argmax(1))


def test_the_optima_of_the_held_out_sheets_have_not_changed():
    optima = json.loads((DATA / "optima.json").read_text())["optima"]
    for name in list(optima)[::10]:
        assert solve(name) == pytest.approx(optima[name], abs=1e-9)
    assert solve(shortened("mini@test0", 2)) < optima["mini@test0"]


def test_perfect_play_on_mini_reaches_the_optimum_from_tables_under_a_megabyte():
    assert solve("mini") == pytest.approx(29.898096, abs=1e-6)
    assert limits.cost_of(GameSetup("mini", 1).rules).memory(keeps_values=True) < 1e6
    perfect = evaluate("optimal", sheet="mini", games=20_000)
    assert perfect.score.low < 29.898096 < perfect.score.high
    assert perfect.perfect_play.given_away.mean == 0
    greedy = evaluate("greedy", sheet="mini", players=1, games=20_000)
    regret = greedy.perfect_play
    assert regret.optimum - regret.given_away.mean == pytest.approx(greedy.score.mean, abs=0.15)
    assert sum(e.mean for e in regret.by_decision.values()) == pytest.approx(regret.given_away.mean)


@pytest.fixture
def every_solve_is_long(monkeypatch):
    monkeypatch.setattr(limits, "SMALL_POSITIONS", 0)
    monkeypatch.setattr(induction, "PART", 500)
    monkeypatch.setattr(induction, "_optima", {})


def test_threads_change_no_value_and_a_long_solve_says_its_cost_first(request, capsys):
    setup = GameSetup("mini@3", 1)
    alone = induction.solution_of(setup)
    assert capsys.readouterr() == ("", "")
    request.getfixturevalue("every_solve_is_long")
    np.testing.assert_equal(induction.solution_of(setup, threads=3).values, alone.values)
    assert capsys.readouterr().err.startswith("Solving 'mini@3': ")


def test_ctrl_c_drops_the_rest_of_a_long_solve(every_solve_is_long, monkeypatch):
    parts, is_stopped = [], threading.Event()

    def interrupt(*_):
        raise KeyboardInterrupt

    def slow_part(*_):
        parts.append(threading.current_thread())
        is_stopped.wait(60)

    with monkeypatch.context() as patch:
        patch.setattr(induction, "value_strips", slow_part)
        patch.setattr(Future, "result", interrupt)
        with pytest.raises(KeyboardInterrupt):
            solve("mini", threads=2)
        is_stopped.set()
        for thread in parts:
            thread.join()
    assert len(parts) <= 2
    assert solve("mini") == pytest.approx(29.898096, abs=1e-6)


@pytest.mark.parametrize(
    "given, players, reason",
    [
        ("level1", 1, "it is 5 x 5"),
        ("mini", 2, "only solo play"),
        (shortened(FOUR, 100), 1, "positions, about .* minutes of one core .* the limits are"),
        (ODD_SHEETS["4 x 4"] | {"solo_rounds": 12}, 1, "GB, and the limits are"),
        ("mini@0-4096", 1, "4,097 sheets, and the limit is 4,096"),
        (["mini", FOUR], 1, "the limit in a pool is 5,000,000"),
        (["mini", "level2"], 1, "its sheet '.*' is 5 x 5"),
    ],
)
def test_what_is_past_a_limit_is_refused_before_any_work(given, players, reason, monkeypatch):
    monkeypatch.delattr(induction, "_work_back")
    with pytest.raises(InputError, match=reason):
        load_agent("optimal", given, players)


def test_no_long_solve_starts_unasked(monkeypatch):
    monkeypatch.delattr(induction, "_work_back")
    assert limits.why_unsolvable(GameSetup(FOUR, 1)) is None
    for given in (FOUR, ["mini", FOUR], "mini@0-100"):
        result = evaluate("random", sheet=given, players=1, games=2)
        assert result.perfect_play is result.optimum is None


def test_the_largest_small_sheets_of_three_rows_are_solved_by_default():
    one_bubble = sheet("(a) . . / . . . / . . .", ". . . / . . . / . . .", ["? ? ? ? ? ?"] * 3, 20)
    for given in (one_bubble, shortened("mini", 100), "mini@test"):
        assert limits.is_solved_by_default(GameSetup(given, 1))


@pytest.mark.parametrize("limit", [10**9, 30_000])
def test_a_pool_is_solved_lazily_within_the_limit_and_as_each_sheet_alone(limit, monkeypatch):
    monkeypatch.setattr(solver_agent, "solutions", kept := solver_agent.SolutionCache(limit))
    pool = [shortened(f"mini@{number}", 3) for number in range(5)]
    games, agent = GameBatch(12, 1, pool), load_agent("optimal", pool)
    assert kept.bytes == 0
    now = games.reset(seed=0)
    for _ in range(5):
        together = agent.action_values(now)
        assert 0 < kept.bytes <= limit
        for row, place in enumerate(games.sheet_index):
            alone = load_agent("optimal", pool[place]).action_values(now.observation[row])
            np.testing.assert_equal(together[row], alone)
        actions = agent.act_batch(now)
        assert together[np.arange(12), actions] == pytest.approx(np.nanmax(together, axis=1))
        now = games.step(actions)
