"""Ship a finished benchmark's entries as published results, and update the tables in the docs.

    python benchmarks/publish.py runs/mine unseen-100k-v1 [LABEL ...]

Without labels, every entry that has finished all its runs within the budget is shipped. The first
results for a shipped benchmark also fix its protocol, and later ones must follow that protocol.
"""

import json
import re
import runpy
import sys
from pathlib import Path

from echt_spitze.formats.schema import Model
from echt_spitze.training.experiments.benchmark import published
from echt_spitze.training.experiments.benchmark.folder import (
    entry_outcomes,
    read_manifest,
    read_outcomes,
)
from echt_spitze.training.experiments.benchmark.manifest import JobKey, Manifest
from echt_spitze.training.experiments.benchmark.published import (
    PublishedEntry,
    PublishedJob,
    PublishedProtocol,
)
from echt_spitze.training.experiments.report.notes import over_budget
from echt_spitze.training.experiments.scoring.outcomes import Entry, Outcome
from echt_spitze.training.experiments.storage import write_files

DECIMALS = 6
SAFE_LABEL = re.compile(r"[a-z0-9][a-z0-9-]*")  # A label is also the name of a file.


def write(path: Path, model: Model) -> None:
    """Write a model as JSON, with a line for each job."""
    text = json.dumps(model.model_dump(mode="json"), separators=(",", ":")).replace(
        '{"task":', '\n{"task":'
    )
    write_files(path.parent, {path.name: text + "\n"})


def rounded(outcome: Outcome) -> Outcome:
    """Return an outcome without its settings and with shorter numbers, which halves the files."""
    text = outcome.model_dump_json(exclude={"settings"})
    return Outcome(**json.loads(text, parse_float=lambda number: round(float(number), DECIMALS)))


def protocol_for(
    name: str, manifest: Manifest, outcomes: dict[JobKey, Outcome]
) -> PublishedProtocol:
    """Return the shipped protocol of this name, or else make it from the manifest and ship it."""
    if not (path := published.SHIPPED / name / published.PROTOCOL).exists():
        yardsticks = [
            PublishedJob(task=job.task, name=job.name, outcome=rounded(outcomes[job]))
            for job in manifest.jobs()
            if job.entry is None
        ]
        keys = manifest.model_dump(include={"steps", "games", "seeds", "tasks"})
        write(path, PublishedProtocol(name=name, yardsticks=yardsticks, **keys))
    return published.read_protocol(path.parent)


def published_entry(entry: Entry, runs: dict[tuple[int, int], Outcome]) -> PublishedEntry:
    """Return an entry in the published form. `runs` are by the protocol's tasks and seeds."""
    first, *others = (outcome.settings for outcome in runs.values())
    shared = {k: value for k, value in first.items() if all(o.get(k) == value for o in others)}
    jobs = [
        PublishedJob(
            task=task,
            name=seed,
            outcome=rounded(outcome),
            settings={key: value for key, value in outcome.settings.items() if key not in shared},
        )
        for (task, seed), outcome in sorted(runs.items())
    ]
    entry = entry.model_copy(update={"published_with": shared["echt-spitze"], "files": {}})
    return PublishedEntry(entry=entry, settings=shared, runs=jobs)


def publish(folder: Path, name: str, labels: list[str]) -> None:
    manifest = read_manifest(folder)
    stored = read_outcomes(folder, manifest).items()
    outcomes = {job: outcome for job, outcome in stored if outcome.status == "finished"}
    protocol = protocol_for(name, manifest, outcomes)
    if differences := protocol.differences(manifest):
        sys.exit(f"{folder} does not follow {name}: {'; '.join(differences)}")
    places = [protocol.tasks.index(task) for task in manifest.tasks]
    for row in entry_outcomes(manifest, outcomes):
        label = row.entry.label
        runs = {(places[t], seed): run for (t, seed), run in row.runs.items() if run}
        runs = {key: run for key, run in runs.items() if key[1] in protocol.seeds}
        path = published.SHIPPED / name / published.ENTRIES / f"{label}.json"
        if labels and label not in labels:
            continue
        if row.entry.is_fixed or not SAFE_LABEL.fullmatch(label):
            print(f"{label} is left out: it must be trained, and have a label like mine-v1")
        elif path.exists():
            print(f"{label} is left out: it is published already, and never changes")
        elif len(runs) < len(protocol.tasks) * len(protocol.seeds):
            print(f"{label} is left out: some of its runs have not finished")
        elif overrun := over_budget(row, protocol):
            print(f"{label} is left out: it is {overrun}")
        else:
            write(path, published_entry(row.entry, runs))
            print(f"{label} is now in {path}")


if __name__ == "__main__":
    publish(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
    runpy.run_path(str(Path(__file__).parent.parent / "docs/site/results.py"), run_name="__main__")
