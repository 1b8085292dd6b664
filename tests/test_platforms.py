"""Imitations of the platforms and devices that the test suite does not run on."""

import io
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import torch

from echt_spitze.agents import load_agent
from echt_spitze.agents.search.round_search import search_round
from echt_spitze.app import first_start
from echt_spitze.evaluation import evaluate
from echt_spitze.evaluation.threads import torch_threads_for
from echt_spitze.formats import advice
from echt_spitze.game import threads
from echt_spitze.game.games import _step_all
from echt_spitze.networks.torch_scope import torch_scope
from echt_spitze.training import train
from echt_spitze.training.config.resolving import load_config
from helpers import ROOT, csv_rows

TINY = {"env.sheet": "mini", "steps": 1000, "checks.games": 4, "settings.games": 8}


@pytest.mark.parametrize("has_cuda, device", [(False, "cpu"), (True, "cuda")])
def test_the_default_is_the_cpu_and_auto_never_takes_mps(monkeypatch, has_cuda, device):
    monkeypatch.setattr(torch.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_cuda)
    assert load_config("quick").task.device == "cpu"
    assert load_config("quick", ["device=auto"]).task.device == device


def test_a_gpus_generator_is_seeded_and_put_back(monkeypatch):
    gpu, real = torch.Generator(), torch.Generator
    monkeypatch.setattr(torch, "Generator", lambda _: real())
    monkeypatch.setattr(torch.cuda, "get_rng_state", lambda _: gpu.get_state())
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda state, _: gpu.set_state(state))
    before = gpu.get_state()
    with torch_scope(7, "cuda"):
        assert gpu.initial_seed() == 7
    assert torch.equal(gpu.get_state(), before)


@pytest.mark.parametrize("variable, count", [("1", 1), ("6", 6), ("2,1", 2), ("", 4), ("0", 4)])
def test_threads_follow_omp_num_threads_unless_they_are_named(monkeypatch, variable, count):
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    monkeypatch.setattr(threads, "available_cores", lambda: 16)
    assert load_config("quick").task.threads == count
    assert load_config("quick", ["threads=3"]).task.threads == 3


def test_torch_gets_one_thread_unless_more_are_asked_for_a_users_network(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(threads, "available_cores", lambda: 16)
    assert load_config("quick").torch_threads == 1
    assert load_config("quick", ["threads=3"]).torch_threads == 1
    assert load_config("quick", ["settings.network=mine:Net"], ["mine:Net"]).torch_threads == 1
    assert load_config("quick", ["settings.network=mine:Net", "threads=3"]).torch_threads == 3
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert load_config("quick", ["settings.network=mine:Net"], ["mine:Net"]).torch_threads == 2


def test_a_containers_quota_limits_the_cores(monkeypatch):
    monkeypatch.setattr("loky.backend.context._cpu_count_cgroup", lambda _: 1)
    assert threads.available_cores() == 1


def test_output_survives_a_windows_code_page(command, monkeypatch):
    mini = (ROOT / "game/sheets/mini.yaml").read_text()
    Path("mine.yaml").write_text(mini.replace("apple", "jabłko é"), encoding="utf-8")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", page := io.TextIOWrapper(io.BytesIO(), "cp1252"))
        assert command("sheet mine.yaml")[0] == 0
    page.seek(0)
    assert "jab\\u0142ko é" in page.read()


def test_a_file_that_is_open_elsewhere_does_not_end_a_run(tmp_path, monkeypatch):
    refusals, replace = (
        {"metrics.csv": 10**6, "curve.png": 1, "latest.safetensors": 2},
        Path.replace,
    )

    def as_on_windows(source, target):
        refusals[target.name] = refusals.get(target.name, 0) - 1
        if refusals[target.name] >= 0:
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="another program has it"):
        patch.setattr(Path, "replace", as_on_windows)
        result = train("td", TINY, out=tmp_path, progress=False)
    train(resume=tmp_path, progress=False)
    assert int(csv_rows(tmp_path / "metrics.csv")[-1]["step"]) == result.steps >= 1000


@pytest.mark.parametrize(
    "platform, expected",
    [("linux", r"--resume 'C:\a' 'b&c d'"), ("win32", r'--resume C:\a "b&c d"')],
)
def test_a_command_is_quoted_for_the_users_shell(monkeypatch, platform, expected):
    monkeypatch.setattr(advice, "sys", SimpleNamespace(platform=platform))
    assert advice.shell_command("--resume", r"C:\a", "b&c d") == expected


@pytest.mark.parametrize(
    "machine, said",
    [
        (((3, 11), "Linux", "x86_64", "6.1"), None),
        (((3, 14), "Darwin", "arm64", "23.0.0"), None),
        (((3, 12), "Windows", "AMD64", "11"), None),
        (((3, 9), "Darwin", "arm64", "24.1.0"), "Python 3.11 to 3.14 is needed, not 3.9"),
        (((3, 15), "Linux", "aarch64", "6.1"), "Python 3.11 to 3.14 is needed, not 3.15"),
        (((3, 12), "Darwin", "arm64", "22.6.0"), "macOS 14 or later"),
        (((3, 12), "Darwin", "x86_64", "24.1.0"), "Intel Macs"),
        (((3, 12), "Windows", "ARM64", "11"), "On Windows, only x86-64"),
    ],
)
def test_an_install_that_would_fail_is_refused_first(machine, said):
    fault = runpy.run_path(str(ROOT / ".ci/check_platform.py"))["fault"](*machine)
    assert fault.startswith(said) if said else fault is None


def test_a_match_gives_torch_more_threads_only_for_a_users_agent():
    class Users:
        def act(self, observation):
            return observation["action_mask"].argmax()

    ours, users = load_agent("ppo"), load_agent(Users(), "level1", 2)
    for agents, count in (([ours], 1), ([ours, users], 3)):
        with torch_threads_for(agents, 3):
            assert torch.get_num_threads() == count


def test_the_helper_of_a_first_start_compiles_what_a_run_needs(monkeypatch, capsys):
    """The helper's calls must have the types of a real match, or its work would not be found."""
    kernels = search_round, _step_all
    evaluate("greedy", "greedy", sheet="level1", games=2)
    before = [list(kernel.signatures) for kernel in kernels]
    first_start._compile()
    assert [kernel.signatures for kernel in kernels] == before
    with first_start.compiling_ahead():
        assert not capsys.readouterr().err
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setattr(first_start, "_is_first_start", lambda: True)
    with first_start.compiling_ahead():
        (helper,) = [p for p in psutil.Process().children() if first_start.__name__ in p.cmdline()]
    assert not helper.is_running()
    assert "Compiling" in capsys.readouterr().err
