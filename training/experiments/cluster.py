"""Workers on a Dask cluster.

A job's folders travel as bytes, so the machines need not share a disk. Its files come back when it
ends. If its machine is lost before that, Dask starts it again on another.
"""

import itertools
import tempfile
import threading
import time
import uuid
import warnings
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...agents.checkpoint import LATEST
from ...formats.errors import InputError, brief
from ...formats.writing import reporting_failed_writes, write_atomically
from ..config.model import CONFIG
from ..runs.metrics import CSV, CURVE, EVENTS, remove_events
from .jobs import Failure, Job
from .workers import Worker

Files = dict[str, bytes]

_per_thread = threading.local()  # On the cluster, each of Dask's threads keeps a worker process.
_thread_numbers = itertools.count()


class ClusterWorkers:
    """A Dask client that runs at most `limit` jobs at a time, by default one for each thread."""

    def __init__(self, address: str, limit: int | None) -> None:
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
        self._address, self._limit, self._session = address, limit, uuid.uuid4().hex
        self._executor = self._client.get_executor(pure=False)
        self._threads, self._counted_at = 0, -float("inf")

    def capacity(self) -> int:
        """Return how many jobs may be unfinished at once. Machines can join and leave."""
        if time.monotonic() - self._counted_at > 2:
            try:
                self._threads = sum(self._client.nthreads().values())
            except Exception as error:
                raise self._lost(error) from None
            self._counted_at = time.monotonic()
        return min(max(self._threads, 1), self._limit or self._threads + 1)

    def submit(self, job: Job) -> Future[Any]:
        files = _pack(job.template, "[!.]*"), _pack(job.folder)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # A checkpoint may be large.
            return self._executor.submit(run_remotely, job, self._session, *files)

    def collect(self, done: Future[Any], job: Job) -> Any:
        """Write the files of an ended job, and return its outcome."""
        from distributed import KilledWorker

        try:
            outcome, files = done.result()
        except KilledWorker:
            return Failure("every Dask worker that tried it died")
        except Exception as error:
            raise self._lost(error) from None
        _unpack(files, job.folder)
        return outcome

    def close(self) -> None:
        self._client.close()  # Also cancels its jobs.

    def _lost(self, error: Exception) -> InputError:
        return InputError(
            f"the cluster at {self._address} failed ({type(error).__name__}: {error}). "
            "The finished jobs are kept; resume to carry on"
        )


def run_remotely(job: Job, session: str, template: Files, so_far: Files) -> tuple[Any, Files]:
    """Do a job in a temporary folder of a Dask worker. Return its outcome and its new files."""
    from distributed import get_worker

    host, worker = get_worker(), _worker_for(session)
    task = host.state.tasks[host.get_current_task()]
    with tempfile.TemporaryDirectory(dir=host.local_directory) as root:
        job = replace(job, template=Path(root, "template"), folder=Path(root, "run"))
        _unpack(template, job.template)
        _unpack(so_far, job.folder)
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(worker.run, job)
            try:
                while not wait([running], timeout=1).done:
                    if task.state == "cancelled":
                        raise InterruptedError("the experiment was stopped")
            finally:
                if not running.done():
                    worker.close()
        files = _pack(job.folder).items()
        return running.result(), {name: data for name, data in files if so_far.get(name) != data}


def _worker_for(session: str) -> Worker:
    """Return this thread's worker process, replaced for each new experiment.

    The process of an earlier one could still hold a module that the user has edited since.
    """
    if getattr(_per_thread, "session", None) != session:
        if hasattr(_per_thread, "worker"):
            _per_thread.worker.close()
        else:
            _per_thread.number = next(_thread_numbers)
        _per_thread.session, _per_thread.worker = session, Worker(_per_thread.number)
    return _per_thread.worker


def _pack(folder: Path, pattern: str = "**/[!.]*") -> Files:
    paths = filter(Path.is_file, folder.glob(pattern))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _unpack(files: Files, folder: Path) -> None:
    """Write a folder's files. The checkpoint and config go last, as they mark it resumable."""
    paths = {folder / name: data for name, data in files.items() if ".." not in Path(name).parts}
    for path in sorted(paths, key=lambda path: (path.name == CONFIG, path.name == LATEST)):
        if path.is_relative_to(folder):
            with reporting_failed_writes(path):
                path.parent.mkdir(parents=True, exist_ok=True)
            if path.name.startswith(EVENTS):
                remove_events(path.parent, but=path.name)
            write_atomically(path, paths[path], derived=path.name in (CSV, CURVE))
