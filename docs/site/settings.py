"""Write docs/settings.md from the descriptions of the settings in the source."""

import json
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from echt_spitze.networks.building import torch_class
from echt_spitze.networks.kinds import KINDS
from echt_spitze.training import Learner
from echt_spitze.training.config.model import Config
from echt_spitze.training.experiments.benchmark.config import (
    BenchmarkConfig,
    EntryConfig,
    TaskConfig,
)
from echt_spitze.training.experiments.tuning.config import Range, TuningConfig
from echt_spitze.training.learners.registry import ALGORITHMS, learner_class

PAGE = Path(__file__).parents[1] / "settings.md"
INTRODUCTION = """\
<!-- `make docs` writes this page from the descriptions in the source. Edit those instead. -->
# Settings

Every key of the files that `train`, `benchmark` and `tune` read. A dot stands for a nested key, as
on the command line. A shipped config such as `quick` changes some of these defaults, and a training
config can start from one with [`extends`](training.md#keys).
"""


def sections() -> Iterator[tuple[str, type[BaseModel], str]]:
    """Yield each table's heading, its model, and the prefix of its keys."""
    yield "Training", Config, ""
    yield "A learner of your own", Learner.Settings, "settings."
    for name in ALGORITHMS:
        yield f"The algorithm `{name}`", learner_class(name).Settings, "settings."
    for kind in KINDS.values():
        if kind.sized_by == "network_settings":
            model = torch_class(kind).Settings
            yield f"The network `{kind.config_name}`", model, "settings.network_settings."
    yield "Benchmarks", BenchmarkConfig, ""
    yield "An item of a benchmark's `algorithms`", EntryConfig, ""
    yield "An item of a benchmark's `tasks`", TaskConfig, ""
    yield "Tuning", TuningConfig, ""
    yield "A range in a tuning file's `search`", Range, ""


def rows(model: type[BaseModel], prefix: str) -> Iterator[str]:
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from rows(type(field.default), f"{prefix}{name}.")
        elif field.description:
            yield f"| `{prefix}{name}` | {default_of(field)} | {field.description} |"
        else:
            raise ValueError(f"{model.__qualname__}.{name} has no description")


def default_of(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    default = field.get_default(call_default_factory=True)
    return f"`{default if isinstance(default, str) else json.dumps(default)}`"


def page() -> str:
    lines = [INTRODUCTION]
    for heading, model, prefix in sections():
        lines += [f"## {heading}", "", "| key | default | meaning |", "| --- | --- | --- |"]
        lines += [*rows(model, prefix), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
