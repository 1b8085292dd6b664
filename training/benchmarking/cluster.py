"""A benchmark's jobs on a Dask cluster. Folders travel as bytes, so no disk need be shared."""

import tempfile
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from pathlib import Path

from ...agents.checkpoint import LATEST
from ...envs.errors import InputError, brief
from ...envs.files import write_atomically
from ..folder import CONFIG
from .job import Order, Outcome
from .workers import Worker

Files = dict[str, bytes]
Reply = tuple[Outcome, Files]

_own = threading.local()  # on the cluster, each of Dask's threads keeps a worker process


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

    def submit(self, order: Order) -> Future[Reply]:
        files = self._template(order.template), _pack(order.folder)
        return self._executor.submit(run_remotely, order, *files)

    def collect(self, order: Order, done: Future[Reply]) -> Outcome:
        """Put a job's files in the benchmark's folder."""
        from distributed import KilledWorker

        try:
            outcome, files = done.result()
        except KilledWorker:
            return Outcome.failure("every Dask worker that tried it died")
        except Exception as error:
            raise InputError(
                f"the cluster at {self._address} failed ({type(error).__name__}: {error}). "
                "Finished runs are kept; resume to carry on"
            ) from None
        _unpack(files, Path(order.folder))
        return outcome

    def close(self) -> None:
        self._client.close()  # which cancels our jobs


def run_remotely(order: Order, template: Files, so_far: Files) -> Reply:
    """Dask's task: do a job in a temporary folder, and end it early if nobody wants it any more."""
    from distributed import get_worker

    host = get_worker()
    task = host.state.tasks[host.get_current_task()]
    worker = vars(_own).setdefault("worker", Worker())
    with tempfile.TemporaryDirectory(dir=host.local_directory) as root:
        there = {"template": f"{root}/template", "folder": f"{root}/run"}
        _unpack(template, Path(there["template"]))
        _unpack(so_far, Path(there["folder"]))
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(worker.run, order.model_copy(update=there))
            while not wait([running], timeout=1).done:
                if task.state == "cancelled":
                    worker.close()
        if task.state == "cancelled":
            raise InterruptedError("the benchmark was stopped")
        return running.result(), _pack(there["folder"])


def _pack(folder: str) -> Files:
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*") if path.is_file()}


def _unpack(files: Files, folder: Path) -> None:
    """The files that a resumed run goes by come last, so it never finds them without the rest."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in sorted(files, key=lambda name: (name == CONFIG, name == LATEST)):
        write_atomically(folder / Path(name).name, files[name])
