"""`echt-spitze dataset`."""

import signal
import sys

import minari
import numpy as np
import pytest

from echt_spitze.agents import load_agent
from echt_spitze.evaluation import datasets
from helpers import DATA


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    monkeypatch.setattr(datasets, "BATCH", 4)
    return tmp_path / "datasets"


@pytest.mark.parametrize(
    "words",
    [
        "--sheet mini --players 1",
        "random --sheet mini@0-9 --players 3 --reward score --epsilon 0.2",
        "--sheet mine.yaml --players 2 --reward score",
    ],
)
def test_the_recovered_environment_plays_each_episode_again(command, tmp_path, words):
    (tmp_path / "mine.yaml").write_text((DATA / "crowded.yaml").read_text())
    status, output, _ = command(f"dataset greedy {words} --games 6 --id my/games-v0")
    (tmp_path / "mine.yaml").unlink()
    dataset = minari.load_dataset("my/games-v0")
    assert (status, len(dataset)) == (0, 6)
    assert f"6 games and {sum(map(len, dataset))} steps" in output
    assert list(minari.list_local_datasets()) == ["my/games-v0"]
    env = dataset.recover_environment()
    for episode, about in zip(dataset, dataset.storage.get_episode_metadata(range(6)), strict=True):
        first, info = env.reset(seed=about["seed"])
        seen, rewards, ended, cut_short, infos = zip(*map(env.step, episode.actions), strict=True)
        np.testing.assert_equal(episode.observations, [first, *seen])
        np.testing.assert_equal(episode.rewards, rewards)
        np.testing.assert_equal((episode.terminations, episode.truncations), (ended, cut_short))
        for key, stored in episode.infos.items():
            np.testing.assert_equal(stored, [each[key] for each in (info, *infos)])
        assert ended[-1] and not any(each["replaced"] for each in infos)
        assert episode.rewards.sum() == episode.infos["scores"][-1, info["seat"]]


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
        ("greedy --id a-v0 --epsilon 1.5", "from 0 to 1"),
        ("greedy --id a-v0 --epsilon nan", "from 0 to 1"),
        ("greedy --id a-v0 --games 0", "games must be"),
        ("greedy gredy --id a-v0", "did you mean 'greedy'"),
        ("cheat:Agent --id a-v0", "the legal actions are"),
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
    write = datasets.MinariStorage.update_metadata

    def interrupted(storage, metadata):
        if metadata.get("total_episodes") == 4:
            signal.raise_signal(signal.SIGINT)
        write(storage, metadata)

    monkeypatch.setattr(datasets.MinariStorage, "update_metadata", interrupted)
    assert command("dataset random --sheet mini --games 12 --id a-v0") == (130, "", "")
    assert not list(root.iterdir())
