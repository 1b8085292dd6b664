import json
from collections import Counter, OrderedDict, defaultdict, namedtuple
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy
import torch
from hypothesis import given
from hypothesis import strategies as st

from echt_spitze.agents import load_agent
from echt_spitze.agents.checkpoint import (
    HEADER,
    LATEST,
    Checkpoint,
    read_checkpoint,
    write_checkpoint,
)
from echt_spitze.agents.loading import shipped_weights
from echt_spitze.envs import GameBatch, InputError
from echt_spitze.formats.migrations import upgrade_checkpoint_state
from echt_spitze.game.setup import GameSetup
from echt_spitze.game.sheets.loading import load_sheet
from echt_spitze.game.state import STATE
from echt_spitze.training.config.resolving import load_config
from echt_spitze.training.runs.loop import Run
from helpers import ROOT, edited

MINI = GameSetup("mini", 2)
FILES = [shipped_weights("best", MINI), shipped_weights("ppo", GameSetup("level1", 2))]


def rewritten(source, path, change):
    with safetensors.safe_open(source, "numpy") as file:
        header, arrays = file.metadata()[HEADER], safetensors.numpy.load_file(source)
    safetensors.numpy.save_file(arrays, path, {HEADER: change(header, arrays) or header})
    return path


def saved_and_read(state, folder):
    write_checkpoint(folder / "file", Checkpoint(MINI, "a:B", 5, None, state))
    return read_checkpoint(folder / "file").state


def test_a_state_comes_back_with_its_types(tmp_path):
    state = {3: [1, 2.5, None, "é", 2**100, True], (1, "a"): (np.float32(0.1), np.int8(3))}
    state |= {"counts": Counter("aab"), "order": OrderedDict(b=1, a=np.arange(3))}
    state |= {"trained": [torch.nn.Parameter(torch.ones(2)), torch.ones(1, requires_grad=True)]}
    assert repr(saved_and_read(state, tmp_path)) == repr(state)


def test_a_state_keeps_its_memory_layouts(tmp_path):
    tensor = torch.randn(2, 3, 4, 5).to(memory_format=torch.channels_last)
    array = np.arange(24).reshape(2, 3, 4).transpose(2, 0, 1)
    read = saved_and_read([tensor, tensor.bfloat16(), array], tmp_path)
    assert read[0].stride() == read[1].stride() == tensor.stride()
    assert read[2].strides == array.strides
    assert torch.equal(read[0], tensor)
    assert np.array_equal(read[2], array)


@pytest.mark.parametrize(
    "value",
    [
        object(),
        defaultdict(int),
        namedtuple("Pair", "a b")(1, 2),
        {1},
        np.ma.array([1], mask=[True]),
        np.zeros(1, complex),
        torch.eye(2).to_sparse(),
    ],
)
def test_a_value_that_would_not_survive_is_refused_by_name(tmp_path, value):
    with pytest.raises(InputError, match=rf"save state\.rng\[1\].*{type(value).__name__}"):
        saved_and_read({"rng": [0, value]}, tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_state_from_before_row_times_and_pools_is_upgraded():
    ledger = {"seconds": 5.0, "rows": [{"seconds": 0.0}, {"seconds": 4.0}]}
    old = {"ledger": ledger, "algorithm": {"replay": {"states": np.ones((3, 2, 9), np.uint8)}}}
    new = upgrade_checkpoint_state(old, SimpleNamespace(format=1, algorithm="dqn"), saved_at=100.0)
    assert new["ledger"]["times"] == [95, 99]
    assert new["algorithm"]["replay"]["sheets"].tolist() == [[0, 0]] * 3
    own = SimpleNamespace(format=1, algorithm="users:Own")
    assert upgrade_checkpoint_state(old, own, 100.0)["algorithm"] is old["algorithm"]


@pytest.mark.parametrize("version", [0, 1])
def test_an_old_checkpoint_of_a_users_compiled_network_is_upgraded(version):
    weights = read_checkpoint(
        ROOT / f"tests/fixtures/format-1/users-network-v{version}.safetensors"
    ).weights
    assert weights.any_sheet == version
    assert set(weights.arrays) == {"module.bias"}


def test_a_checkpoint_goes_by_its_sheets_rules_not_its_name():
    mini = load_sheet("mini")
    assert load_agent(FILES[0], mini.model_copy(update={"name": "Mine"})).setup == MINI
    with pytest.raises(InputError, match="whose rules differ"):
        load_agent(FILES[0], mini.model_copy(update={"star": 4}))
    with pytest.raises(InputError, match=r"with 2 players, not for .* with 3 players"):
        load_agent(FILES[0], players=3)


@pytest.mark.parametrize("size", [0, 7, 100, -1])
def test_a_checkpoint_that_is_cut_short(tmp_path, size):
    (tmp_path / "cut").write_bytes(FILES[0].read_bytes()[:size])
    with pytest.raises(InputError, match=r"cut: .*cut short"):
        load_agent(tmp_path / "cut")


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda header, _: json.dumps(json.loads(header) | {"format": 4, "new": 1}), "upgrade"),
        (lambda header, _: header.replace('"players": 2', '"players": 4'), "do not fit"),
        (lambda _, arrays: arrays["network/rows"].fill(np.nan), "not all finite"),
        (lambda _, arrays: arrays.update({"network/rows": np.zeros((3, 64))}), "do not fit"),
    ],
)
def test_a_checkpoint_that_does_not_add_up(tmp_path, change, message):
    with pytest.raises(InputError, match=f"odd.*{message}"):
        load_agent(rewritten(FILES[0], tmp_path / "odd", change))


@given(st.sampled_from(FILES), st.data())
def test_any_header_is_refused_or_plays_as_before(tmp_path_factory, source, data):
    """An edit may change the rules, the name or the step, but never the network that is loaded."""
    path = tmp_path_factory.getbasetemp() / "fuzzed"
    rewritten(source, path, lambda header, _: data.draw(edited(header)))
    try:
        agent = load_agent(path)
    except InputError as error:
        assert "fuzzed" in str(error)
        return
    original = load_agent(source)
    np.testing.assert_equal(agent.weights.arrays, original.weights.arrays)
    games = GameBatch(4, agent.setup.players, agent.setup.source)
    now = games.reset(seed=0)
    for _ in range(10):
        actions = agent.act_batch(now)
        assert now.action_mask[np.arange(4), actions].all()
        if agent.setup == original.setup:
            assert np.array_equal(actions, original.act_batch(now))
        now = games.step(actions)


@given(st.sampled_from(["ppo", "dqn"]), st.data())
def test_damaged_games_in_progress_are_refused_or_carry_on(tmp_path_factory, algorithm, data):
    def damage(_, arrays):
        games = [array.reshape(-1) for array in arrays.values() if array.dtype == np.uint8]
        array = games[data.draw(st.integers(0, len(games) - 1))]
        array[data.draw(st.integers(0, 2 * STATE.itemsize))] = data.draw(st.integers(0, 255))

    folder = ROOT / f"tests/fixtures/format-1/run-{algorithm}"
    path = rewritten(folder / LATEST, tmp_path_factory.getbasetemp() / "damaged", damage)
    run = Run(load_config(folder / "config.yaml", ["opponent=greedy"]))
    try:
        run.restore(path)
    except InputError as error:
        assert str(error).startswith(f"{path}: damaged")
    else:
        assert run.algorithm.learn(0.5)["steps"] > 0


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float8_e4m3fn])
def test_a_tensor_of_any_precision_comes_back_the_same(tmp_path, dtype):
    state = [torch.randn(2, 3).to(dtype).T, torch.tensor(1.5).to(dtype)]
    for read, saved in zip(saved_and_read(state, tmp_path), state, strict=True):
        assert read.dtype == dtype
        assert torch.equal(read.float(), saved.float())


def test_a_state_too_large_for_the_header_comes_back(tmp_path):
    state = {"text": "x" * 101_000_000, "rows": [np.full((1, 2), n) for n in range(10_002)]}
    read = saved_and_read(state, tmp_path)
    assert len(read["text"]) == len(state["text"])
    np.testing.assert_array_equal(read["rows"], state["rows"])
    assert read["rows"][-1].flags.writeable
