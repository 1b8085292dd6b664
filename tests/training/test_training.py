import errno
import itertools
import os
import shutil
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.summary.writer.record_writer import RecordWriter

from echt_spitze.agents import load_agent
from echt_spitze.agents.checkpoint import read_checkpoint
from echt_spitze.envs import InputError
from echt_spitze.evaluation import evaluate
from echt_spitze.training import train
from echt_spitze.training.runs import loop
from echt_spitze.training.runs.folder import chosen, locked
from helpers import ROOT, csv_rows, outcome_of

SMALL = {
    "ppo": ["settings.games=16", "settings.horizon=16", "settings.layers=[16]", "steps=2000"],
    "td": ["settings.games=16", "settings.width=16", "steps=3000"],
}


def small(algorithm, out, *more):
    overrides = ["env.sheet=mini", "checks.games=8", "checks.count=2", "threads=1"]
    return train(algorithm, [*overrides, *SMALL[algorithm], *more], out=out, progress=False)


def before_batch(monkeypatch, number, act):
    """Call `act(run)` before one batch of learning."""
    learn, calls = loop.Run._learn, iter(range(10**6))

    def patched(self):
        if next(calls) == number:
            act(self)
        learn(self)

    monkeypatch.setattr(loop.Run, "_learn", patched)


@pytest.mark.parametrize(
    "algorithm, steps, minibatch, score", [("ppo", 1e5, 512, 25), ("td", 4e5, 64, 29)]
)
def test_it_learns_mini(tmp_path, algorithm, steps, minibatch, score):
    overrides = {"env.sheet": "mini", "env.players": 1, "steps": steps, "checks.count": 1}
    overrides |= {"threads": 1, "settings.games": 64, "settings.minibatch": minibatch}
    result = train(algorithm, overrides, out=tmp_path / "run", progress=False)
    assert evaluate(result.folder, games=2000).score.low > score


def test_a_run_leaves_a_complete_folder_and_no_trace_elsewhere(tmp_path):
    before = torch.get_rng_state(), torch.get_num_threads()
    result = small("ppo", tmp_path / "run", "env.players=3")
    assert torch.equal(before[0], torch.get_rng_state())
    assert before[1] == torch.get_num_threads()
    names = {"config.yaml", "versions.json", "metrics.csv", "curve.png", "best.safetensors"}
    assert names < {path.name for path in result.folder.iterdir()}
    rows = csv_rows(result.folder / "metrics.csv")
    assert int(rows[-1]["step"]) == result.steps == read_checkpoint(result.latest).step >= 2000
    logged = EventAccumulator(str(result.folder)).Reload().Scalars("score")
    scores = [float(row["score"]) for row in rows if row["score"]]
    assert [event.value for event in logged] == pytest.approx(scores)
    assert load_agent(result.folder).setup.players == 3


@pytest.mark.parametrize("algorithm", SMALL)
@pytest.mark.parametrize(
    "opponent, stop", [("self", signal.SIGINT), ("pool", signal.SIGTERM), ("random", signal.SIGINT)]
)
def test_a_stopped_run_resumes_to_the_same_end(
    tmp_path, monkeypatch, capsys, algorithm, opponent, stop
):
    unbroken = small(algorithm, tmp_path / "unbroken", f"opponent={opponent}")
    before_batch(monkeypatch, 2, lambda _: signal.raise_signal(stop))
    with pytest.raises(KeyboardInterrupt, match=r"train\(resume='.*stopped'\)"):
        small(algorithm, tmp_path / "stopped", f"opponent={opponent}")
    step = read_checkpoint(tmp_path / "stopped/latest.safetensors").step
    assert 0 < step < unbroken.steps
    train(resume=tmp_path / "stopped")
    assert f"resuming at step {step}\n" in capsys.readouterr().out
    np.testing.assert_equal(outcome_of(tmp_path / "stopped"), outcome_of(unbroken.folder))


def test_td_does_not_depend_on_the_threads_that_play(tmp_path):
    runs = (small("td", tmp_path / f"{n}", "settings.games=600", f"threads={n}") for n in (1, 2))
    one, two = (result.metrics[-1] for result in runs)
    assert (one["step"], one["training_score"]) == (two["step"], two["training_score"])


def test_a_moved_run_needs_none_of_the_files_that_it_named(tmp_path, monkeypatch):
    sheet = tmp_path / "mein Blätt #1.yaml"
    sheet.write_text((ROOT / "game/sheets/mini.yaml").read_text().replace("star: 3", "star: 9"))
    first = small("td", tmp_path / "first", f"env.sheet={sheet}")
    before_batch(monkeypatch, 1, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        named = f"env.sheet={sheet}", f"init={first.latest}", f"opponent={first.folder}"
        small("td", tmp_path / "second", *named)
    sheet.unlink()
    shutil.rmtree(first.folder)
    moved = (tmp_path / "second").rename(tmp_path / "déjà vu")
    assert train(resume=moved, progress=False).steps >= 3000
    assert load_agent(moved).setup.sheet.star == 9


def test_init_starts_from_those_weights_if_they_fit(tmp_path):
    overrides = "env.sheet=mini", "init=best", "steps=1", "settings.games=16", "checks.games=200"
    result = train("td", overrides, out=tmp_path / "a", progress=False)
    assert result.metrics[0]["win_rate"] > 0.7
    with pytest.raises(InputError, match="do not fit"):
        small("ppo", tmp_path / "b", "init=best")
    with pytest.raises(InputError, match=r"init: best: .*width=\d+\) do not fit .*width=16\)"):
        small("td", tmp_path / "b", "init=best")
    assert not (tmp_path / "b").exists()


def test_a_budget_in_seconds_replaces_the_steps(tmp_path):
    result = small("ppo", tmp_path / "run", "steps=1", "seconds=0.3")
    assert result.metrics[-2]["seconds"] < 0.3 <= result.seconds


@pytest.mark.parametrize("bad", ["opponent=gredy", "device=abacus", "init=nowhere", "seed=-1"])
def test_a_bad_config_leaves_no_folder(tmp_path, bad):
    with pytest.raises(InputError, match=bad.partition("=")[2]):
        small("ppo", tmp_path / "run", bad)
    assert not list(tmp_path.iterdir())


def test_nothing_is_overwritten_and_no_folder_is_shared(tmp_path):
    result = small("td", tmp_path / "run")
    saved = result.latest.read_bytes()
    with pytest.raises(InputError, match="already holds a run"):
        small("td", result.folder)
    with pytest.raises(InputError, match="not an empty folder"):
        small("td", tmp_path)
    with locked(result.folder), pytest.raises(InputError, match="another process"):
        train(resume=result.folder)
    assert result.latest.read_bytes() == saved


@pytest.mark.parametrize("algorithm", SMALL)
def test_a_loss_that_is_not_finite_leaves_the_last_good_checkpoint(
    tmp_path, monkeypatch, algorithm
):
    def poison(run):
        run.algorithm.network.state_dict().popitem()[1].fill_(np.nan)

    before_batch(monkeypatch, 2, poison)
    with pytest.raises(InputError, match=r"not finite.*last good checkpoint"):
        small(algorithm, tmp_path / "run")
    assert train(resume=tmp_path / "run", progress=False).steps >= 2000


def test_a_full_disk_leaves_the_last_good_checkpoint(tmp_path, monkeypatch):
    def no_space(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before_batch(monkeypatch, 2, lambda _: monkeypatch.setattr(os, "fsync", no_space))
    with pytest.raises(InputError, match="cannot write it: No space left"):
        small("td", tmp_path / "run")
    monkeypatch.undo()
    assert not list(tmp_path.glob("run/*.partial"))
    train(resume=tmp_path / "run", progress=False)
    np.testing.assert_equal(
        outcome_of(tmp_path / "run"), outcome_of(small("td", tmp_path / "b").folder)
    )


def stopped(algorithm, folder, monkeypatch, batch, *more):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        before_batch(patch, batch, lambda _: signal.raise_signal(signal.SIGINT))
        small(algorithm, folder, *more)
    return folder


def test_a_run_that_lost_its_latest_checkpoint_is_not_started_again(tmp_path):
    result = small("td", tmp_path / "run")
    result.latest.unlink()
    before = {path: path.read_bytes() for path in result.folder.iterdir()}
    with pytest.raises(InputError, match=r"latest.safetensors is missing.*init=.*best"):
        train(resume=result.folder)
    assert before == {path: path.read_bytes() for path in result.folder.iterdir()}


def test_a_run_killed_before_its_first_save_resumes(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        before_batch(patch, 0, lambda _: sys.exit())
        small("td", tmp_path / "run")
    (tmp_path / "run/latest.safetensors").unlink()
    assert train(resume=tmp_path / "run", progress=False).steps >= 3000


def test_the_best_checkpoint_follows_a_changed_check_opponent(tmp_path, monkeypatch):
    checks = "checks.opponent=random", "checks.games=200", "checks.count=4", "settings.minibatch=16"
    folder = stopped("td", tmp_path / "run", monkeypatch, 10, *checks, "steps=20000")
    config = folder / "config.yaml"
    config.write_text(config.read_text().replace("opponent: random", "opponent: best-v0"))
    result = train(resume=folder, progress=False)
    rates = [row["win_rate"] for row in result.metrics if "win_rate" in row]
    stored = read_checkpoint(result.latest, with_state=True).state["ledger"]["best"]
    assert rates[-1] <= stored < 0.5 < max(rates)


def test_runs_started_together_get_a_folder_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [chosen(None, "td").name for _ in range(2)] == ["td-1", "td-2"]


@pytest.mark.parametrize("algorithm", ["ppo-plain", "sb3"])
def test_runs_in_several_threads_repeat(tmp_path, algorithm):
    def run(name):
        overrides = {"env.sheet": "mini", "steps": 1000, "checks.games": 4, "checks.count": 1}
        overrides |= {"settings.games": 8, "settings.minibatch": 64, "threads": 1}
        return outcome_of(train(algorithm, overrides, out=tmp_path / name, progress=False).folder)

    alone = run("alone")
    with ThreadPoolExecutor(3) as threads:
        np.testing.assert_equal(list(threads.map(run, "abc")), [alone] * 3)


def test_tensorboard_has_each_point_once_after_a_kill(tmp_path, monkeypatch):
    started, folder = time.time(), tmp_path / "run"
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        before_batch(patch, 3, lambda _: sys.exit())  # Three rows are logged after the last save.
        small("ppo", folder)
    watching = EventAccumulator(str(folder)).Reload()
    assert len(watching.Scalars("seconds")) == 4
    result = train(resume=folder, progress=False)
    assert len(list(folder.glob("events.*"))) == 1
    points = EventAccumulator(str(folder)).Reload().Scalars("seconds")
    assert [point.step for point in points] == [row["step"] for row in result.metrics]
    times = [started, *(point.wall_time for point in points)]
    assert times == sorted(times)


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_full_disk_under_tensorboard_gives_one_line(command, monkeypatch):
    def no_space(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before_batch(monkeypatch, 1, lambda _: monkeypatch.setattr(RecordWriter, "write", no_space))
    status, _, errors = command("train td env.sheet=mini settings.games=16 checks.games=2 --out a")
    assert (status, "Traceback" in errors) == (2, False)
    assert errors.endswith("tfevents.*: cannot write it: No space left on device\n")


@pytest.mark.parametrize("failing_write", [0, 1, 2, 4])
def test_a_start_that_cannot_be_written_leaves_nothing(tmp_path, monkeypatch, failing_write):
    writes = itertools.count()

    def fsync(_):
        if next(writes) == failing_write:
            raise OSError(errno.EFBIG, os.strerror(errno.EFBIG))

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(InputError, match="cannot write it: File too large"):
        small("td", tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_a_run_that_lost_only_its_config_is_left_alone(tmp_path):
    folder = small("td", tmp_path / "run").folder
    (folder / "config.yaml").unlink()
    (folder / ".creating").touch()  # A kill just after the config was written leaves this marker.
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for attempt in (lambda: small("td", folder), lambda: train(resume=folder)):
        with pytest.raises(InputError, match=r"checkpoints, but it has no config\.yaml"):
            attempt()
    assert before == {path: path.read_bytes() for path in folder.iterdir()}


def test_the_callers_torch_state_does_not_reach_a_run(tmp_path):
    usual = small("ppo", tmp_path / "usual")
    torch.set_default_dtype(torch.float64)
    try:
        with torch.no_grad():
            odd = small("ppo", tmp_path / "odd")
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
    np.testing.assert_equal(outcome_of(odd.folder), outcome_of(usual.folder))
