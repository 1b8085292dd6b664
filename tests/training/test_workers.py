"""Worker processes: stopping them, and sharing out the GPUs."""

import os
from contextlib import closing
from unittest.mock import Mock

import pytest
import torch

from echt_spitze.agents.checkpoint import LATEST, read_checkpoint
from echt_spitze.formats.shared_code import CodeSnapshot
from echt_spitze.training.config.resolving import load_config
from echt_spitze.training.experiments import workers
from echt_spitze.training.experiments.jobs import Failure
from echt_spitze.training.experiments.storage import write_files
from echt_spitze.training.experiments.tuning.job import TrialJob
from echt_spitze.training.runs.first_files import config_and_copies
from helpers import csv_rows, wait_for


def trial(folder, **keys):
    small = {"env.sheet": "mini", "settings.games": 4, "settings.width": 4, "checks.games": 4}
    write_files(folder, config_and_copies(load_config("td", small | keys)))
    return TrialJob(folder, folder, CodeSnapshot.of([]), 0, [0], "margin", 1, ("step", 1), {})


def test_a_stopped_worker_saves_its_run(tmp_path):
    metrics = tmp_path / "seed-0/metrics.csv"
    with closing(workers.LocalWorkers(1)) as local:
        running = local.submit(trial(tmp_path, seconds=60, **{"checks.count": 1}))
        wait_for(lambda: metrics.exists() and len(csv_rows(metrics)) > 1)
    assert isinstance(running.result(), Failure)
    assert read_checkpoint(metrics.with_name(LATEST)).step >= int(csv_rows(metrics)[-1]["step"]) > 0


@pytest.mark.parametrize(
    "device, visible, seen",
    [
        ("cuda", None, ["0", "1", "0"]),
        ("cuda", "5,7", ["5", "7", "5"]),
        ("cuda:1", "5,7", ["5,7"] * 3),
        ("auto", None, [None] * 3),
    ],
)
def test_workers_take_the_visible_gpus_in_turn(device, visible, seen, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(os, "environ", {"CUDA_VISIBLE_DEVICES": visible} if visible else {})
    monkeypatch.setattr(workers.subprocess, "Popen", started := Mock())
    monkeypatch.setattr(workers.pickle, "load", Mock())
    job = trial(tmp_path, device=device)
    for number in range(3):
        workers.Worker(number).run(job)
    assert [
        call.kwargs["env"].get("CUDA_VISIBLE_DEVICES")
        for call in started.mock_calls
        if "env" in call.kwargs
    ] == seen
