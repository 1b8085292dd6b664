"""A run's metrics, written as CSV, for TensorBoard, and as a learning curve."""

import io
from pathlib import Path
from typing import BinaryIO

from ...formats.errors import InputError
from ...formats.files import csv_text, write_atomically

Row = dict[str, float]


class MetricFiles:
    """Keeps a run folder's files in step with the rows, which themselves live in the checkpoint."""

    def __init__(self, folder: Path, title: str) -> None:
        self.folder, self.title = folder, title
        self._logged = 0

    def write(self, rows: list[Row]) -> None:
        write_atomically(self.folder / "metrics.csv", csv_text({"format": 1} | r for r in rows))
        path = self.folder / "events.out.tfevents.0.run"
        try:  # a resumed run starts the file again, so that no step is in it twice
            with path.open("ab" if self._logged else "wb") as file:
                _write_events(file, rows[self._logged :])
        except OSError as error:
            raise InputError(f"{path}: cannot write it: {error.strerror}") from None
        self._logged = len(rows)

    def draw(self, rows: list[Row], metric: str, label: str) -> None:
        from matplotlib.figure import Figure
        from matplotlib.ticker import EngFormatter, PercentFormatter

        checks = [row for row in rows if metric in row]
        steps, means = ([row[key] for row in checks] for key in ("step", metric))
        lows, highs = (
            [row.get(f"{metric}_{end}", row[metric]) for row in checks] for end in ("low", "high")
        )
        figure = Figure(figsize=(7, 4), layout="constrained")
        axes = figure.subplots()
        axes.fill_between(steps, lows, highs, alpha=0.25, linewidth=0, label="95% interval")
        axes.plot(steps, means, marker="o", markersize=4)
        axes.set_title(self.title, parse_math=False)
        axes.set_ylabel(label, parse_math=False)
        axes.set_xlabel("steps")
        axes.xaxis.set_major_formatter(EngFormatter())
        if metric == "win_rate":
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid(alpha=0.3)
        axes.legend(loc="lower right", frameon=False)
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=120)
        write_atomically(self.folder / "curve.png", picture.getvalue())


def _write_events(file: BinaryIO, rows: list[Row]) -> None:
    """Append TensorBoard events. Its own writer would hide a full disk in a background thread."""
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.summary.writer.record_writer import RecordWriter

    writer = RecordWriter(file)
    if not file.tell():
        writer.write(Event(file_version="brain.Event:2").SerializeToString())
    for row in rows:
        event = Event(step=int(row["step"]), wall_time=row["seconds"])
        for name in sorted(row.keys() - {"step"}):
            event.summary.value.add(tag=name, simple_value=row[name])
        writer.write(event.SerializeToString())
