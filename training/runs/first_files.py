"""A run's first files: its config, and a copy of each file that it names."""

import io
import json
import platform
from importlib import metadata

import llvmlite.binding
import torch
from ruamel.yaml import YAML

from ...agents.checkpoint import Checkpoint, checkpoint_bytes
from ...agents.contracts import TaskOptions
from ...agents.loading import full_name, is_path, split_simulations
from ...formats.names import shipped, without_prefix
from ...game.sheets.loading import POOL_SUFFIX, Sheets
from ...game.sheets.names import SHIPPED
from ...game.sheets.pool import Pool
from ...game.sheets.writing import pool_json
from ..config.model import CONFIG
from ..config.resolving import ResolvedConfig

Files = dict[str, bytes | str]

_PACKAGES = ("echt-spitze", "torch", "numpy", "numba", "gymnasium", "stable-baselines3")


def config_and_copies(resolved: ResolvedConfig) -> Files:
    """Return copies of the files that the config names, followed by the config, by file name.

    The stored config has every default filled in and names the copies, so the folder can be moved.
    """
    config, files = resolved.config, Files()
    data = json.loads(config.model_dump_json())
    env, checks = data["env"], data["checks"]
    env["reward"] = config.reward
    if config.env.sheet in map(shipped, SHIPPED):
        env["sheet"] = without_prefix(config.env.sheet)
    else:
        env["sheet"] = store_sheets(files, resolved.setup.source, "sheet")
    if config.checks.sheet is not None:
        checks["sheet"] = store_sheets(files, resolved.checks_setup.source, "check-sheet")
    if config.init:
        data["init"] = store_agent(files, config.init, resolved.init, "init")
    is_league, checked = not isinstance(config.opponent, str), checks["opponent"]
    stems = {checked: "check-opponent"}  # One copy serves both, if the run trains against it too.
    stems |= {name: "opponent" + f"-{n}" * is_league for n, name in enumerate(config.opponents)}
    copies = resolved.opponent_files
    stored = {name: store_agent(files, name, copies.get(name), stems[name]) for name in stems}
    names, checks["opponent"] = [stored[name] for name in config.opponents], stored[checked]
    data["opponent"] = names if is_league else names[0]
    order = sorted(data, key=lambda key: (key == "settings", key in TaskOptions.model_fields))
    YAML().dump({key: data[key] for key in order}, text := io.StringIO())
    return files | {CONFIG: text.getvalue()}


def store_agent(files: Files, name: str, checkpoint: Checkpoint | None, stem: str) -> str:
    """Add a copy of a user's checkpoint to `files`, and return the agent's name in the folder."""
    if checkpoint is None or not is_path(name):
        return full_name(name)
    files[f"{stem}.safetensors"] = checkpoint_bytes(checkpoint)
    simulations = split_simulations(name)[1]
    return f"{stem}.safetensors" + (f"@{simulations}" if simulations else "")


def store_sheets(files: Files, sheets: Sheets, stem: str) -> str:
    """Add a file for `sheets` to `files` if they need one, and return their name in the folder."""
    if not isinstance(sheets, Pool):
        files[f"{stem}.yaml"] = json.dumps(sheets.as_data(), ensure_ascii=False, indent=1)
        return f"{stem}.yaml"
    if isinstance(name := sheets.as_data(), str):
        return name
    files[stem + POOL_SUFFIX] = pool_json(sheets)
    return stem + POOL_SUFFIX


def versions_json(device: str, threads: int) -> str:
    """Return the text of `versions.json`, which records the software and hardware of a run."""
    versions = {"format": 1, "python": platform.python_version(), "device": device}
    versions |= {"threads": threads} | {name: metadata.version(name) for name in _PACKAGES}
    versions |= {"system": platform.platform(), "cpu": llvmlite.binding.get_host_cpu_name()}
    if device.startswith("cuda"):
        versions["gpu"] = torch.cuda.get_device_name(device)
    return json.dumps(versions, indent=2) + "\n"
