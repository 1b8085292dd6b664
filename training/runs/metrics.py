"""Write a run's metrics as CSV, for TensorBoard, and as a learning curve."""

import io
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from ...formats.csv_files import csv_text
from ...formats.writing import reporting_failed_writes, write_atomically

Row = dict[str, float]
CSV, CURVE = "metrics.csv", "curve.png"
EVENTS = "events.out.tfevents."  # The prefix of TensorBoard's files.


class MetricFiles:
    """A context manager that keeps the files of metrics in a run's folder up to date.

    The checkpoint holds the true rows. A killed run may have logged rows after its last save, so
    every start replaces TensorBoard's old file with a new one, and no point appears twice.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self._rows_logged = folder, 0

    def __enter__(self) -> Self:
        with reporting_failed_writes(self.folder / f"{EVENTS}*"):
            remove_events(self.folder)
            self._writer = RecordWriter((self.folder / f"{EVENTS}{time.time_ns()}").open("wb"))
        # A new session at step 0 tells a running TensorBoard to forget the old file's points.
        start = Event(wall_time=time.time(), session_log=SessionLog(status=SessionLog.START))
        self._pending = [Event(wall_time=time.time(), file_version="brain.Event:2"), start]
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # `write` has already flushed, and has reported any failure.
            self._writer.close()

    def write(self, rows: list[Row], times: list[float]) -> None:
        """Write all rows so far. `times` says when each was logged, in seconds since 1970."""
        write_atomically(self.folder / CSV, csv_text({"format": 1} | r for r in rows), derived=True)
        for row, logged in list(zip(rows, times, strict=True))[self._rows_logged :]:
            values = [
                Summary.Value(tag=n, simple_value=row[n]) for n in sorted(row.keys() - {"step"})
            ]
            event = Event(wall_time=logged, step=int(row["step"]), summary=Summary(value=values))
            self._pending.append(event)
        with reporting_failed_writes(self.folder / f"{EVENTS}*"):
            for event in self._pending:
                self._writer.write(event.SerializeToString())
            self._writer.flush()
        self._pending, self._rows_logged = [], len(rows)


def remove_events(folder: Path, but: str = "") -> None:
    """Remove TensorBoard's files from a run's folder, except the one named `but`."""
    for path in folder.glob(f"{EVENTS}*"):
        if path.name != but:
            with suppress(PermissionError):  # Windows keeps a file that TensorBoard has open.
                path.unlink()


def strength_metric(rows: list[Row]) -> str:
    """Return the metric that a run is judged by: its win rate, or its score in a solo game."""
    return "win_rate" if "win_rate" in rows[0] else "score"


def curve_png(rows: list[Row], title: str, opponent: str | None = None) -> bytes:
    """Return a plot of the run's strength against its steps, as PNG."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter, PercentFormatter

    metric = strength_metric(rows)
    checks = [row for row in rows if metric in row]
    steps, means = ([row[key] for row in checks] for key in ("step", metric))
    lows, highs = (
        [row.get(f"{metric}_{end}", row[metric]) for row in checks] for end in ("low", "high")
    )
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.fill_between(steps, lows, highs, alpha=0.25, linewidth=0, label="95% interval")
    axes.plot(steps, means, marker="o", markersize=4)
    axes.set_title(title, parse_math=False)
    against = f" against {opponent}" if opponent else ""
    axes.set_ylabel(metric.replace("_", " ") + against, parse_math=False)
    axes.set_xlabel("steps")
    axes.xaxis.set_major_formatter(EngFormatter())
    if metric == "win_rate":
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right", frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=120)
    return picture.getvalue()
