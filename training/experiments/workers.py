"""Worker processes on this machine. A crash in one costs only its job.

A worker is a new interpreter and never a fork. Unlike the workers of `multiprocessing`, it does
not run the caller's script again. The workers of loky would outlive a killed benchmark, and they
cannot be started inside Dask's daemonic processes.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

import torch

from .jobs import Failure, Job

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
_VISIBLE_GPUS = "CUDA_VISIBLE_DEVICES"
_PIPE_CLOSED = (EOFError, OSError, pickle.UnpicklingError)


class Worker:
    """A process that runs one job at a time, started on demand and again after a crash.

    Workers take the visible GPUs in turn, by their `number`, for jobs on the device `cuda`.
    """

    def __init__(self, number: int) -> None:
        self._number, self._gpu = number, dict[str, str]()
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped, self._sending = False, threading.Lock()

    def run(self, job: Job) -> Any:
        """Return the job's outcome, or a `Failure`, also if the process dies."""
        gpu = _own_gpu(self._number) if job.device == "cuda" else {}
        with self._sending:
            if self._stopped:
                return Failure("it was stopped")
            needs_other_gpu = job.device != "cpu" and gpu != self._gpu
            if self._process is None or self._process.poll() is not None or needs_other_gpu:
                self.close()
                self._process, self._gpu = _spawn(gpu), gpu
            process = self._process
            assert process.stdin and process.stdout
            with suppress(*_PIPE_CLOSED):
                _send(job, process.stdin)
        with suppress(*_PIPE_CLOSED):
            return pickle.load(process.stdout)
        status = process.wait()
        self.close()
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        return Failure(f"its process {how}")

    def stop(self) -> None:
        """Ask the run in progress to save and end. The worker then accepts no more jobs."""
        with self._sending, suppress(*_PIPE_CLOSED, ValueError):
            self._stopped = True
            if (process := self._process) and process.stdin:
                _send(None, process.stdin)  # Windows cannot send a signal to another process.

    def close(self) -> None:
        """End the process at once, together with any processes that a user's code started."""
        process, self._process = self._process, None
        if process:
            _kill_with_children(process.pid)
            with suppress(BrokenPipeError), process:
                pass  # Leaving the block closes the pipes and waits for the process.


class LocalWorkers:
    """A fixed number of worker processes on this machine."""

    def __init__(self, count: int) -> None:
        self._workers = [Worker(number) for number in range(count)]
        self._idle = self._workers[::-1]  # There is one worker for each thread, so none waits.
        self._threads = ThreadPoolExecutor(count)

    def capacity(self) -> int:
        return len(self._workers)

    def submit(self, job: Job) -> Future[Any]:
        return self._threads.submit(self._run, job)

    def collect(self, done: Future[Any], job: Job) -> Any:
        return done.result()

    def close(self) -> None:
        """Let the runs in progress save, and end every worker. An interrupt skips the saving."""
        try:
            self._threads.shutdown(wait=False, cancel_futures=True)
            for worker in self._workers:
                worker.stop()
            self._threads.shutdown()
        finally:
            for worker in self._workers:
                worker.close()

    def _run(self, job: Job) -> Any:
        worker = self._idle.pop()
        try:
            return worker.run(job)
        finally:
            self._idle.append(worker)


def _send(message: Any, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _own_gpu(number: int) -> dict[str, str]:
    if (count := torch.cuda.device_count()) < 2:
        return {}
    names = os.environ.get(_VISIBLE_GPUS, "").split(",")
    return {_VISIBLE_GPUS: names[number % count] if any(names) else str(number % count)}


def _spawn(gpu: dict[str, str]) -> subprocess.Popen[bytes]:
    """Start a worker with our import path. It gets its own session, so Ctrl-C does not reach it."""
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | _ONE_THREAD | gpu | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # The same on Windows.
    )


def _kill_with_children(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):  # The processes have ended already.
            os.killpg(pid, signal.SIGKILL)  # A worker leads its own process group.


def serve() -> None:
    """Do jobs until the process is ended.

    A user's code may print or read, so the pipes to the parent are moved off stdin and stdout.
    """
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(nowhere := os.open(os.devnull, os.O_RDWR), 0)
    os.dup2(2, 1)
    if hasattr(os, "register_at_fork"):
        # If a forked child kept the pipe open, the parent would not notice this process's death.
        os.register_at_fork(after_in_child=lambda: os.dup2(nowhere, outgoing.fileno(), False))
    jobs: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, jobs), daemon=True).start()

    try:
        while True:
            outcome = jobs.get()()
            sys.stdout.flush()
            _send(outcome, outgoing)
    finally:
        os._exit(1)  # A signal has stopped the job. A normal exit would wait for `_listen`.


def _listen(incoming: IO[bytes], jobs: SimpleQueue[Any]) -> None:
    """Queue the parent's jobs; None means stop. Exit if the parent dies, to unlock the run."""
    try:
        with suppress(*_PIPE_CLOSED):
            while True:
                if (job := pickle.load(incoming)) is None:
                    signal.raise_signal(signal.SIGTERM)
                else:
                    jobs.put(job)
    finally:
        _kill_with_children(os.getpid())
