"""A run's metrics, written as CSV, for TensorBoard, and as a learning curve."""

import io
from pathlib import Path

from ...formats.errors import InputError
from ...formats.files import csv_text, write_atomically

Row = dict[str, float]
CSV, EVENTS, CURVE = "metrics.csv", "events.out.tfevents.0.run", "curve.png"


class MetricFiles:
    """Keeps a run folder's files in step with the rows, which themselves live in the checkpoint."""

    def __init__(self, folder: Path, title: str) -> None:
        self.folder, self.title = folder, title

    def write(self, rows: list[Row], times: list[float]) -> None:
        """`times` say when each row was logged, in seconds since 1970."""
        write_atomically(self.folder / CSV, csv_text({"format": 1} | r for r in rows), derived=True)
        update_events(self.folder / EVENTS, _events(rows, times))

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
        write_atomically(self.folder / CURVE, picture.getvalue(), derived=True)


def update_events(path: Path, events: bytes) -> None:
    """Bring the file up to date in place: a running TensorBoard does not notice a replaced one."""
    try:
        with path.open("a+b") as file:
            file.seek(0)
            if not events.startswith(present := file.read()):
                file.truncate(0)  # a killed run had logged beyond its last save
                present = b""
            file.write(events[len(present) :])
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from None


def _events(rows: list[Row], times: list[float]) -> bytes:
    """TensorBoard's format. Its own writer would hide a full disk in a background thread."""
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.summary.writer.record_writer import RecordWriter

    writer = RecordWriter(data := io.BytesIO())
    writer.write(Event(wall_time=times[0], file_version="brain.Event:2").SerializeToString())
    for row, time in zip(rows, times, strict=True):
        event = Event(step=int(row["step"]), wall_time=time)
        for name in sorted(row.keys() - {"step"}):
            event.summary.value.add(tag=name, simple_value=row[name])
        writer.write(event.SerializeToString())
    return data.getvalue()
