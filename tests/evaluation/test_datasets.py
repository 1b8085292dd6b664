"""Tests of the command `echt-spitze dataset`."""

import shutil
import signal
import subprocess
import sys

import gymnasium
import minari
import numpy as np
import pytest
from minari.namespace import list_local_namespaces

from echt_spitze.agents import load_agent
from echt_spitze.evaluation import evaluate
from echt_spitze.evaluation.datasets import store, writing
from helpers import DATA, ROOT

SOLO = "--sheet mini --players 1"


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    monkeypatch.setattr(writing, "BATCH", 4)
    monkeypatch.setattr(writing, "REFERENCE_GAMES", 20)
    return tmp_path / "datasets"


def assert_replays(dataset):
    """Play each episode again in the dataset's environment, and compare all that is stored."""
    env = dataset.recover_environment()
    assert env.observation_space == dataset.observation_space
    abouts = dataset.storage.get_episode_metadata(range(len(dataset)))
    for episode, about in zip(dataset, abouts, strict=True):
        first, info = env.reset(seed=about["seed"])
        seen, rewards, ended, cut_short, infos = zip(*map(env.step, episode.actions), strict=True)
        np.testing.assert_equal(episode.observations, [first, *seen])
        np.testing.assert_equal(episode.rewards, rewards)
        np.testing.assert_equal((episode.terminations, episode.truncations), (ended, cut_short))
        for key, stored in episode.infos.items():
            np.testing.assert_equal(stored, [each[key] for each in (info, *infos)])
        assert ended[-1] and not any(each["replaced"] for each in infos)


@pytest.mark.parametrize(
    "words",
    [
        "--sheet mini --players 1",
        "random --sheet mini@0-9 --players 3 --reward score --epsilon 0.2",
        "--sheet mine.yaml --players 2 --reward score",
    ],
)
def test_the_recovered_environment_plays_each_episode_again(command, tmp_path, words):
    (tmp_path / "mine.yaml").write_bytes((DATA / "crowded.yaml").read_bytes())
    status, output, _ = command(f"dataset greedy {words} --games 6 --id my/games-v0")
    (tmp_path / "mine.yaml").unlink()
    dataset = minari.load_dataset("my/games-v0")
    assert (status, len(dataset)) == (0, 6)
    assert f"6 games and {sum(map(len, dataset))} steps" in output
    assert list(minari.list_local_datasets()) == ["my/games-v0"]
    assert list_local_namespaces() == ["my"]
    assert dataset.total_steps == sum(map(len, dataset))
    assert_replays(dataset)
    for episode in dataset:
        assert episode.rewards.sum() == episode.infos["scores"][-1, episode.infos["seat"][0]]


def test_a_dataset_of_format_1_replays_with_the_defaults_of_its_time():
    dataset = minari.MinariDataset(ROOT / "tests/fixtures/format-1/datasets/mini-v0/data")
    assert len(dataset) == 2
    assert_replays(dataset)
    # Minari's own collector could record illegal actions, which were replaced at the time.
    for make, illegal in ((gymnasium.make, 87), (gymnasium.make_vec, [87])):
        env = make(dataset.env_spec)
        env.reset(seed=0)
        assert env.step(illegal)[4]["replaced"]


def test_stored_names_mean_shipped_things_whatever_the_current_folder_holds(command, tmp_path):
    command("dataset greedy --sheet mini --games 2 --id a-v0")
    (tmp_path / "mini").write_bytes((DATA / "crowded.yaml").read_bytes())
    for name in ("greedy-v0", "random"):
        shutil.copytree(ROOT / "tests/fixtures/format-1/run-dqn", tmp_path / name)
    assert_replays(minari.load_dataset("a-v0"))
    assert_replays(minari.MinariDataset(ROOT / "tests/fixtures/format-1/datasets/mini-v0/data"))


def test_reference_scores_are_those_of_random_and_of_the_expert(command):
    assert command(f"dataset greedy {SOLO} --games 1 --seed 3 --id a-v0")[0] == 0
    dataset = minari.load_dataset("a-v0")
    expert = evaluate("best-v0", sheet="mini", players=1, games=20, seed=0).score.mean
    low, high = minari.get_normalized_score(dataset, np.array([4.2, expert]))
    assert low == pytest.approx(0, abs=0.1)
    assert high == pytest.approx(1, abs=0.15)
    assert "requirements" not in dataset.storage.metadata


def test_episodes_are_compressed_and_minari_can_add_to_them(command, root, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", "datasets")  # A relative path works too.
    assert command("dataset random --sheet level1 --players 1 --games 8 --id a-v0")[0] == 0
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(root))
    dataset = minari.load_dataset("a-v0")
    raw = sum(episode.observations.nbytes for episode in dataset)
    assert (root / "a-v0/data/main_data.hdf5").stat().st_size < raw / 4
    command("dataset random --sheet level1 --players 1 --games 1 --seed 1 --id b-v0")
    added = minari.load_dataset("b-v0")
    dataset.storage.update_from_storage(added.storage)
    np.testing.assert_equal(minari.load_dataset("a-v0")[8].observations, added[0].observations)


def test_epsilon_is_the_share_of_random_moves_and_a_seed_repeats(command):
    greedy, shares = load_agent("greedy", "mini", 1), []
    for number, epsilon in enumerate([0, 0.5, 0.5, 1]):
        own_words = f"--epsilon {epsilon} --id a-v{number}"
        command(f"dataset greedy --sheet mini --players 1 --games 8 {own_words}")
        episodes = minari.load_dataset(f"a-v{number}")
        own = [greedy.act_batch(each.observations[:-1]) == each.actions for each in episodes]
        shares.append(np.concatenate(own).mean())
    assert 1 == shares[0] > shares[1] == shares[2] > shares[3]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("greedy --id taken-v0", "exists already"),
        ("greedy --id nameless", "end it with a version"),
        ("greedy --id ../up-v0", "is not a dataset id"),
        ("greedy --id one//two/a-v0", "is not a dataset id"),
        ("greedy --id data/a-v0", "a namespace called 'data'"),
        ("greedy --id mine/Data/a-v0", "a namespace called 'data'"),
        ("greedy --id taken-v0/a-v0", "taken-v0 is a dataset"),
        (f"greedy --games 1 --id new/{'a' * 300}-v0", "cannot write it"),
        ("greedy --id a-v0 --epsilon 1.5", "from 0 to 1"),
        ("greedy --id a-v0 --epsilon nan", "from 0 to 1"),
        ("greedy --id a-v0 --games 0", "games must be"),
        ("greedy gredy --id a-v0", "did you mean 'greedy'"),
        ("cheat:Agent --id new/a-v0", "the legal actions are"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_folder_as_it_was(
    command, root, monkeypatch, words, message
):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (root.parent / "cheat.py").write_text(
        "class Agent:\n    def __init__(*_): pass\n    def act(*_): return 87"
    )
    assert command("dataset random --sheet mini --games 1 --id taken-v0")[0] == 0
    before = {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}
    status, _, error = command(f"dataset {words} --sheet mini")
    assert (status, message in error) == (2, True), error
    assert {path: path.is_file() and path.read_bytes() for path in root.rglob("*")} == before


def test_ctrl_c_leaves_no_files(command, root, monkeypatch):
    play = writing._play_episodes

    def interrupted(*arguments):
        signal.raise_signal(signal.SIGINT)
        return play(*arguments)

    monkeypatch.setattr(writing, "_play_episodes", interrupted)
    status, output, errors = command("dataset random --sheet mini --games 12 --id a-v0")
    assert (status, output, errors.strip()) == (130, "", "")  # Some Typer versions end the line.
    assert not list(root.iterdir())


def test_what_a_killed_run_left_is_cleared_and_a_live_runs_files_are_not(command, root):
    (root / ".partial-killed" / "a-v0").mkdir(parents=True)
    (root / ".partial-killed.lock").touch()
    with store.publishing("live-v0") as live:
        assert command(f"dataset random {SOLO} --games 1 --id a-v0")[0] == 0
        assert live.is_dir()
    assert sorted(path.name for path in root.iterdir()) == ["a-v0", "live-v0"]


UNDER_LIMITS = """
import resource, sys
from echt_spitze.envs import InputError
from echt_spitze.evaluation.datasets import writing

writing.REFERENCE_GAMES = 1
task = {"sheet": "mini", "players": 1, "games": 40}
size = writing.write_dataset("whole-v0", "random", **task).storage.data_path / writing.FILE_NAME
for limit in (0, 20_000, size.stat().st_size // 2, size.stat().st_size - 1):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    try:
        writing.write_dataset("new/a-v0", "random", **task)
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on the size of files")
def test_a_write_that_fails_at_any_point_gives_one_line_and_leaves_nothing(root):
    done = subprocess.run([sys.executable, "-c", UNDER_LIMITS], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [f"{root}/new/a-v0: cannot write it: File too large"] * 4
    assert [path.name for path in root.iterdir()] == ["whole-v0"]
