"""Tests of the environment with Pgx's API."""

import pickle
from functools import partial
from typing import Literal

import jax
import jax.numpy as jnp
import numpy as np
import pgx as their_pgx
import pytest
from pgx._src import api_test
from pgx.experimental import auto_reset

from echt_spitze.envs import OBSERVATION_PARTS, InputError, Simulator, pgx
from echt_spitze.envs.pgx.ffi import ADVANCE, OBSERVE
from echt_spitze.envs.pgx.kernels import START, deal_of
from echt_spitze.game.deals import rolls_of
from echt_spitze.game.state import KEEP, REROLL, STATE

KEY = jax.random.key(0)
act_randomly = jax.jit(pgx.act_randomly)


def keys(seed, games):
    return jax.random.split(jax.random.key(seed), games)


def records(state):
    return np.array(state._game).view(STATE)[:, 0]


def assert_same(first, second):
    jax.tree.map(np.testing.assert_array_equal, first, second)


def after_moves(env, games, moves):
    """Return a batch of states after random moves, and the rewards so far."""

    def move(state, key):
        actions = act_randomly(key, state.legal_action_mask)
        state = jax.vmap(env.step)(state, actions, jax.random.split(key, games))
        return state, state.rewards

    state, rewards = jax.lax.scan(move, jax.vmap(env.init)(keys(0, games)), keys(1, moves))
    return state, np.array(rewards.sum(axis=0))


def with_dice_of(step_keys, sim, states):
    """Make the simulator's pending throws with the dice that these keys stand for."""
    deals = [deal_of(words) for words in np.array(jax.random.key_data(step_keys))]
    while len(rows := np.flatnonzero(sim.seat(states) == Simulator.CHANCE)):
        games, faces = states[:, :-1].copy().view(STATE)[:, 0], np.zeros((len(states), 6), int)
        for row in rows:
            throws = rolls_of(deals[row], int(games["round"][row]) + 1, 4)[-1]
            faces[row] = throws[int(games["phase"][row] == REROLL)]
        states = sim.roll(states, faces)
    return states


def test_pgxs_own_checks(monkeypatch):
    monkeypatch.setattr(api_test, "EnvId", Literal["echt_spitze"])
    monkeypatch.setattr(pgx.State, "save_svg", lambda *_: None)  # Pgx would write into /tmp.
    # Pgx 2.6's own sampler fails on a single mask with this JAX, in Pgx's own games too.
    monkeypatch.setattr(api_test, "act_randomly", act_randomly)
    their_pgx.api_test(pgx.make(2, "mini@0-9"), num=2)


@pytest.mark.parametrize(
    "arguments",
    [
        (1, "mini", "score", 1),
        (2, "level1", "win"),
        (3, "mini@0-9", "win"),
        (4, ["level2", "level3@0-3"], "margin"),
    ],
)
def test_200_games_equal_the_simulators_with_the_same_dice(arguments):
    env, sim, games = pgx.make(*arguments), Simulator(*arguments), 50
    step, state = jax.jit(jax.vmap(env.step)), jax.jit(jax.vmap(env.init))(keys(0, games))
    states = with_dice_of(keys(0, games), sim, sim.initial(games, records(state)["sheet"]))
    assert len(set(sim.sheet_index(states))) == len(env._host.setup.sheets)
    earned, turn = np.zeros((games, env.num_players)), 0
    while True:
        is_over = sim.seat(states) == Simulator.OVER
        assert np.array_equal(state.terminated, is_over)
        assert np.array_equal(state.observation, sim.observe(states))
        assert np.array_equal(state.legal_action_mask, sim.legal(states) | is_over[:, None])
        assert np.array_equal(state.current_player, sim.seat(states).clip(0))
        assert np.array_equal(state.rewards, np.float32(sim.returns(states) - earned))
        if is_over.all():
            break
        earned, turn = sim.returns(states), turn + 1
        actions = act_randomly(jax.random.key(-turn), state.legal_action_mask)
        state = step(state, actions, dice := keys(turn, games))
        states = with_dice_of(dice, sim, sim.step(states, actions))
    assert sim.scores(states).any()


def test_the_dice_come_from_each_steps_key_and_are_fair():
    env, games = pgx.make(1, "mini"), 6000
    state = env.init(KEY)
    state = env.step(state, state.legal_action_mask.argmax(), KEY)
    reroll = jax.jit(jax.vmap(env.step, (None, None, 0)))
    first, second = (reroll(state, KEEP + 1, keys(seed, games)) for seed in (0, 1))
    assert_same(first, reroll(state, KEEP + 1, keys(0, games)))
    assert (first.observation != second.observation).any(axis=1).mean() > 0.8
    faces = env._host.setup.rules["faces"][2]
    for drawn in (first, jax.vmap(env.init)(keys(2, games))):
        shown = records(drawn)["dice"][:, 2]
        for face in faces:
            assert (shown == face).mean() == pytest.approx((faces == face).mean(), abs=0.025)


@pytest.mark.parametrize("flag", ["terminated", "truncated"])
def test_an_ended_game_stays_as_it_is(flag):
    env = pgx.make(2, "mini", "score")
    state = after_moves(env, 8, 400 if flag == "terminated" else 9)[0]
    state = state.replace(**{flag: jnp.ones(8, bool)}, rewards=jnp.ones((8, 2)))
    again = jax.vmap(env.step)(state, jnp.arange(-2, 94, 12), keys(2, 8))
    assert_same(again, state.replace(rewards=jnp.zeros((8, 2))))


@pytest.mark.parametrize(
    "players, reward, lowest",
    [(1, "score", 0), (2, "score", 0), (2, "win", -1), (4, "win", -1 / 3), (2, "margin", -51)],
)
def test_an_illegal_move_ends_the_game_with_the_lowest_total(players, reward, lowest):
    env = pgx.make(players, "mini", reward)
    state, earned = after_moves(env, 64, 12 * players)
    assert not state.terminated.any() and (earned.any() or reward == "win")
    wrong = state.legal_action_mask.argmin(axis=1).at[:3].set([-1, 88, 2**31 - 1])
    ended = jax.vmap(env.step)(state, wrong, keys(2, 64))
    assert ended.terminated.all() and ended.legal_action_mask.all()
    is_loser = np.arange(players) == np.array(state.current_player)[:, None]
    rewards = np.array(ended.rewards)
    assert (earned + rewards)[is_loser] == pytest.approx(lowest)
    if reward == "score":
        assert not rewards[~is_loser].any()
    else:
        assert rewards.sum(axis=1) == pytest.approx(0, abs=1e-6)


def test_auto_reset_under_scan_does_not_copy_the_pool_for_each_game():
    env, games = pgx.make(1, "mini@0-99"), 32
    step = jax.vmap(auto_reset(env.step, env.init))

    def move(state, key):
        actions = act_randomly(key, state.legal_action_mask)
        state = step(state, actions, jax.random.split(key, games))
        return state, state.terminated

    start = jax.vmap(env.init)(keys(0, games))
    play = jax.jit(lambda state: jax.lax.scan(move, state, keys(1, 100))).lower(start).compile()
    assert play.memory_analysis().temp_size_in_bytes < games * 20_000
    assert play(start)[1].sum(axis=0).min() >= 3


def test_any_nesting_of_vmap_and_either_kind_of_key_gives_the_same_games():
    env, flat = pgx.make(2, "mini@0-9"), keys(0, 6)
    states = jax.vmap(env.init)(flat)
    nested = jax.vmap(jax.vmap(env.init))(flat.reshape(2, 3))
    assert_same(states, jax.tree.map(lambda leaf: leaf.reshape(6, *leaf.shape[2:]), nested))
    assert_same(states, jax.vmap(env.init)(jax.random.key_data(flat)))
    assert_same(jax.tree.map(lambda leaf: leaf[4], states), env.init(flat[4]))
    assert jax.vmap(env.init)(flat[:0]).observation.shape == (0, *env.observation_shape)
    with jax.enable_x64():
        assert env.step(env.init(flat[0]), 2**32 + 1, KEY).terminated


def test_the_callback_for_other_devices_equals_the_direct_call():
    env = pgx.make(3, "level2@0-9", "margin")
    host, state = env._host, after_moves(env, 64, 30)[0]
    actions = act_randomly(KEY, state.legal_action_mask).at[:2].set([START, 88])
    for job, *inputs in [
        (ADVANCE, state._game, actions[:, None], jax.random.key_data(keys(2, 64))),
        (OBSERVE, state._game, state.current_player[:, None]),
    ]:
        ways = (jax.vmap(partial(way, job)) for way in (host.directly, host.through_python))
        assert_same(*(jax.jit(way)(*inputs) for way in ways))
    lowered = jax.jit(env.init).trace(KEY).lower(lowering_platforms=("cpu",)).as_text()
    assert "callback" not in lowered


@pytest.mark.filterwarnings("ignore:.*deprecated")
def test_any_seat_can_observe():
    env, sim = pgx.make(3, "mini"), Simulator(3, "mini")
    state = env.init(KEY)
    assert np.array_equal(env.observe(state), state.observation)
    seen = sim.observe(sim.restore(np.array(state.observation)), seats=2)[0]
    assert np.array_equal(env.observe(state, 2), seen)
    assert not OBSERVATION_PARTS["seat"].of(env.observe(state, 3)).any()


def test_the_observation_behaves_as_a_field_of_a_pgx_state():
    env = pgx.make(2, "mini@0-9")
    states = jax.vmap(jax.vmap(env.init))(keys(0, 6).reshape(2, 3))
    one = jax.tree.map(lambda leaf: np.array(leaf[1, 2]), states)
    assert isinstance(one, their_pgx.State)
    assert np.array_equal(states.observation[1, 2], one.observation)
    assert jax.eval_shape(env.init, KEY).observation.shape == env.observation_shape == (2005,)
    wrapped = jax.jit(lambda state: state.replace(observation=state.observation - 0.5))(one)
    assert np.array_equal(wrapped.observation, one.observation - 0.5)


def test_a_state_can_be_pickled_and_drawn(tmp_path):
    env = pgx.make(2, "mini")
    state = env.init(KEY)
    twin, copied = pickle.loads(pickle.dumps((env, state)))
    action = state.legal_action_mask.argmax()
    assert_same(twin.step(copied, action, KEY), env.step(state, action, KEY))
    state.save_svg(tmp_path / "game.svg")
    assert "<svg" in state._repr_html_() == (tmp_path / "game.svg").read_text(encoding="utf-8")


def test_bad_input_is_refused():
    env = pgx.make(2, "mini")
    state, batch = env.init(KEY), jax.vmap(env.init)(keys(0, 2))
    for arguments, message in [
        ((state, 0), "need a random key"),
        ((state, 1.0, KEY), "action must be one integer, not float32"),
        ((state, None, KEY), "action must be one integer, not None"),
        ((state, "keep", KEY), "action must be one integer, not 'keep'"),
        ((state, 0, keys(0, 2)), "one random key; use jax.vmap"),
        ((batch, jnp.zeros(2, int), KEY), "one game; use jax.vmap"),
        ((pgx.make(3, "mini").init(KEY), 0, KEY), "not from .*Mini.* with 2 players"),
    ]:
        with pytest.raises(InputError, match=message):
            env.step(*arguments)


@pytest.mark.parametrize("legal", [[0], [87], [31, 32, 63, 64], range(88), [2, 6]])
def test_random_actions_are_legal_and_uniform(legal):
    mask = np.isin(np.arange(7 if legal == [2, 6] else 88), legal)
    drawn = act_randomly(KEY, np.broadcast_to(mask, (200, 100, len(mask))))
    shares = np.bincount(np.ravel(drawn), minlength=len(mask)) / drawn.size
    assert shares == pytest.approx(mask / mask.sum(), rel=0.25)
