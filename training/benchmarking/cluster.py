"""A benchmark's jobs on a Dask cluster. Folders travel as bytes, so no disk need be shared.

The scheduler holds the newest save of each run in progress. The benchmark copies that into its
folder, and a worker that takes over from a lost one starts from it.
"""

import tempfile
import threading
import uuid
import warnings
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from pathlib import Path
from queue import SimpleQueue

from ...agents.checkpoint import LATEST
from ...formats.errors import InputError, brief
from ...formats.files import write_atomically
from ..config import CONFIG
from ..runs.loop import KEPT
from ..runs.metrics import CSV, CURVE, EVENTS, update_events
from .job import Order, Outcome
from .workers import Worker

Files = dict[str, bytes]
Reply = tuple[Outcome, Files]

_per_thread = threading.local()  # on the cluster, each of Dask's threads keeps a worker process


class ClusterPool:
    """Dask gives a job to another machine when its own is lost."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError("a cluster needs Dask: pip install 'echt-spitze[cluster]'") from None
        if not address.startswith(("tcp://", "tls://")):
            raise InputError(f"scheduler: must be like tcp://127.0.0.1:8786, not {brief(address)}")
        try:
            self._client = distributed.Client(address, timeout=15, set_as_default=False)
        except (OSError, ValueError, RuntimeError, TypeError) as error:
            raise InputError(f"scheduler: cannot reach {address}: {error}") from None
        self._address, self._template = address, cache(_pack)
        self._executor = self._client.get_executor(pure=False)
        self._topic = f"echt-spitze-{uuid.uuid4().hex}"
        self._unfinished: set[str] = set()  # the folders of jobs in progress
        self._saved: SimpleQueue[str] = SimpleQueue()  # folders with a new save to fetch
        self._client.subscribe_topic(self._topic, lambda event: self._saved.put(event[1]))

    def submit(self, order: Order) -> Future[Reply]:
        self._unfinished.add(order.folder)
        files = self._template(order.template), _pack(order.folder)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # a resumed run's checkpoint
            return self._executor.submit(run_remotely, order, self._topic, *files)

    def fetch_saves(self) -> None:
        """Put what the runs in progress have saved in the benchmark's folder."""
        saved = {self._saved.get() for _ in range(self._saved.qsize())}
        for folder in saved & self._unfinished:
            try:
                files = self._client.get_metadata([self._topic, folder], {})
            except Exception as error:
                raise self._failure(error) from None
            _unpack(files, Path(folder))

    def collect(self, order: Order, done: Future[Reply]) -> Outcome:
        """Put a job's files in the benchmark's folder."""
        from distributed import KilledWorker

        self._unfinished.remove(order.folder)
        try:
            outcome, files = done.result()
        except KilledWorker:
            return Outcome.failure("every Dask worker that tried it died")
        except Exception as error:
            raise self._failure(error) from None
        _unpack(files, Path(order.folder))
        return outcome

    def close(self) -> None:
        self._client.close()  # which cancels our jobs

    def _failure(self, error: Exception) -> InputError:
        return InputError(
            f"the cluster at {self._address} failed ({type(error).__name__}: {error}). "
            "What its runs had saved is kept; resume to carry on"
        )


def run_remotely(order: Order, topic: str, template: Files, so_far: Files) -> Reply:
    """Dask's task: do a job in a temporary folder, and end it early if nobody wants it any more."""
    from distributed import get_client, get_worker

    host, client, key = get_worker(), get_client(), [topic, order.folder]
    task = host.state.tasks[host.get_current_task()]
    worker = vars(_per_thread).setdefault("worker", Worker())
    with tempfile.TemporaryDirectory(dir=host.local_directory) as root:
        there = order.model_copy(update={"template": f"{root}/template", "folder": f"{root}/run"})
        _unpack(template, Path(there.template))
        _unpack(client.get_metadata(key, {}) or so_far, Path(there.folder))
        sent = _saved_at(there.folder)
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(worker.run, there)
            try:
                while not wait([running], timeout=1).done and task.state != "cancelled":
                    if (saved := _saved_at(there.folder)) > sent:
                        client.set_metadata(key, _pack(there.folder))
                        host.log_event(topic, order.folder)
                        sent = saved
            finally:
                if not running.done():
                    worker.close()
        client.set_metadata(key, {})
        if task.state == "cancelled":
            raise InterruptedError("the benchmark was stopped")
        return running.result(), _pack(there.folder)


def _saved_at(folder: str) -> int:
    try:
        return Path(folder, LATEST).stat().st_mtime_ns
    except FileNotFoundError:
        return 0


def _pack(folder: str) -> Files:
    """The latest checkpoint is read first, so that no other file lags behind it."""
    paths = [*Path(folder).glob("[!.]*"), *Path(folder, KEPT).glob("step-*.safetensors")]
    paths.sort(key=lambda path: path.name != LATEST)
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths if p.is_file()}


def _unpack(files: Files, folder: Path) -> None:
    """The checkpoint and the config are written last, since they mark a run as resumable."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in sorted(files, key=lambda name: (name == CONFIG, name == LATEST)):
        if name == EVENTS:
            update_events(folder / name, files[name])
        else:
            (home := folder / KEPT if name.startswith(f"{KEPT}/") else folder).mkdir(exist_ok=True)
            write_atomically(home / Path(name).name, files[name], derived=name in (CSV, CURVE))
