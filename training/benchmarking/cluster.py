"""This module runs a benchmark's jobs on a Dask cluster.

Folders are sent as bytes, so the machines need not share a disk. The scheduler holds the newest
save of each job in progress. The benchmark copies that save into its own folder, and a worker that
takes over from a lost one starts from the same save.
"""

import tempfile
import threading
import uuid
import warnings
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import cache
from pathlib import Path
from queue import SimpleQueue

from ...agents.checkpoint import LATEST
from ...formats.errors import InputError, brief
from ...formats.writing import write_atomically
from ..config.model import CONFIG
from ..experiments.templates import Failure
from ..experiments.workers import Worker, WorkerDied
from ..runs.loop import KEPT
from ..runs.metrics import CSV, CURVE, EVENTS, update_events
from .job import Order
from .outcome import Outcome
from .scoring import OPTIMA

Files = dict[str, bytes]
Reply = tuple[Outcome, Files]

_per_thread = threading.local()  # On the cluster, each of Dask's threads keeps a worker process.


class ClusterWorkers:
    """Hands jobs to a Dask cluster, which moves a job to another machine if its own is lost."""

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
        self._unfinished: dict[Future[Reply], str] = {}  # This has the folder of each open job.
        self._saved: SimpleQueue[str] = SimpleQueue()  # These folders have a new save to fetch.
        self._client.subscribe_topic(self._topic, lambda event: self._saved.put(event[1]))

    def submit(self, order: Order) -> Future[Reply]:
        """Queue a job, together with its template and whatever it has saved so far."""
        files = self._template(order.template), _pack(order.folder)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # A checkpoint may be large.
            future = self._executor.submit(run_remotely, order, self._topic, *files)
        self._unfinished[future] = order.folder
        return future

    def fetch_saves(self) -> None:
        """Copy the newest saves of the jobs in progress into the benchmark's folder."""
        saved = {self._saved.get() for _ in range(self._saved.qsize())}
        for folder in saved.intersection(self._unfinished.values()):
            try:
                files = self._client.get_metadata([self._topic, folder], {})
            except Exception as error:
                raise self._failure(error) from None
            _unpack(files, Path(folder))

    def collect(self, done: Future[Reply]) -> Outcome:
        """Copy an ended job's files into the benchmark's folder, and return its outcome."""
        from distributed import KilledWorker

        folder = self._unfinished.pop(done)
        try:
            outcome, files = done.result()
        except KilledWorker:
            raise WorkerDied("every Dask worker that tried it died") from None
        except Exception as error:
            raise self._failure(error) from None
        _unpack(files, Path(folder))
        return outcome

    def close(self) -> None:
        self._client.close()  # Closing the client cancels its jobs.

    def _failure(self, error: Exception) -> InputError:
        return InputError(
            f"the cluster at {self._address} failed ({type(error).__name__}: {error}). "
            "What its runs had saved is kept; resume to carry on"
        )


def run_remotely(order: Order, topic: str, template: Files, so_far: Files) -> Reply:
    """Do a job in a temporary folder on a Dask worker. End it early if the benchmark stops."""
    from distributed import get_client, get_worker

    host, client, key = get_worker(), get_client(), [topic, order.folder]
    task = host.state.tasks[host.get_current_task()]
    worker = _worker_for(topic)
    with tempfile.TemporaryDirectory(dir=host.local_directory) as root:
        there = replace(order, template=f"{root}/template", folder=f"{root}/run", twin=None)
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
        try:
            return running.result(), _pack(there.folder)
        except WorkerDied as death:
            return Outcome.failed(Failure(str(death))), _pack(there.folder)


def _worker_for(topic: str) -> Worker:
    """Return this thread's worker process, which is replaced for each new benchmark.

    The process of an earlier benchmark could still hold a module that the user has edited since.
    """
    if getattr(_per_thread, "topic", None) != topic:
        if hasattr(_per_thread, "worker"):
            _per_thread.worker.close()
        _per_thread.topic, _per_thread.worker = topic, Worker()
    return _per_thread.worker


def _saved_at(folder: str) -> int:
    saves = filter(Path.exists, (Path(folder, LATEST), Path(folder, OPTIMA)))
    return max((path.stat().st_mtime_ns for path in saves), default=0)


def _pack(folder: str) -> Files:
    """Read a folder's files. The latest checkpoint is read first, so no other file is older."""
    paths = [*Path(folder).glob("[!.]*"), *Path(folder, KEPT).glob("step-*.safetensors")]
    paths.sort(key=lambda path: path.name != LATEST)
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths if p.is_file()}


def _unpack(files: Files, folder: Path) -> None:
    """Write a folder's files. The checkpoint and config mark a run as resumable, so go last."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in sorted(files, key=lambda name: (name == CONFIG, name == LATEST)):
        if name.startswith(EVENTS):
            update_events(folder / name, files[name])
        else:
            (home := folder / KEPT if name.startswith(f"{KEPT}/") else folder).mkdir(exist_ok=True)
            write_atomically(home / Path(name).name, files[name], derived=name in (CSV, CURVE))
