"""Processes that do a benchmark's jobs, so that a crash costs one run and no more.

A worker reads orders and writes outcomes as lines of JSON. It is a new interpreter, never a
fork, and unlike those of `multiprocessing` it does not run the caller's script again. loky's
workers outlive a killed benchmark, and cannot be started inside Dask's daemonic processes.
"""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import TextIO

from .job import Order, Outcome, perform

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


class Worker:
    """A process that does one job at a time. It is started when needed, and again after a crash."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None
        self._stopped, self._starting = False, threading.Lock()

    def run(self, order: Order) -> Outcome:
        with self._starting:
            if self._stopped:
                return Outcome.failure("it was stopped")
            if self._process is None or self._process.poll() is not None:
                self.close()
                self._process = _spawn()
            process = self._process
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            print(order.model_dump_json(), file=process.stdin, flush=True)
        if (line := process.stdout.readline()).endswith("\n"):
            return Outcome.model_validate_json(line)
        status = process.wait()
        self.close()
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        return Outcome.failure(f"its process {how}")

    def stop(self) -> None:
        """Ask a run in progress to save and end. This worker takes no more."""
        with self._starting:
            self._stopped = True
            if self._process:
                self._process.terminate()

    def close(self) -> None:
        """End the process at once, with any that a user's code started."""
        process, self._process = self._process, None
        if process:
            _kill_with_children(process.pid)
            with suppress(BrokenPipeError), process:
                pass  # leaving the block closes its pipes and waits for it


class LocalPool:
    """Workers on this machine, which work in the benchmark's own folder."""

    def __init__(self, workers: int) -> None:
        self._workers = [Worker() for _ in range(workers)]
        self._idle = list(self._workers)  # never empty when a thread needs one
        self._threads = ThreadPoolExecutor(workers)

    def submit(self, order: Order) -> Future[Outcome]:
        return self._threads.submit(self._run, order)

    def fetch_saves(self) -> None:
        """Nothing to fetch: local runs save straight into the benchmark's folder."""

    def collect(self, order: Order, done: Future[Outcome]) -> Outcome:
        return done.result()

    def close(self) -> None:
        """Let the runs in progress save, unless that is interrupted too."""
        try:
            self._threads.shutdown(wait=False, cancel_futures=True)
            for worker in self._workers:
                worker.stop()
            self._threads.shutdown()
        finally:
            for worker in self._workers:
                worker.close()

    def _run(self, order: Order) -> Outcome:
        worker = self._idle.pop()
        try:
            return worker.run(order)
        finally:
            self._idle.append(worker)


def _spawn() -> subprocess.Popen[str]:
    """Start a worker with our import path, in its own session so that Ctrl-C goes only to us."""
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        start_new_session=True,
    )


def _kill_with_children(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):  # they have all ended already
            os.killpg(pid, signal.SIGKILL)  # a worker leads its own process group


def serve() -> None:
    """A worker's main loop. Users' code may print or read, so the pipes leave stdin and stdout."""
    incoming = os.fdopen(os.dup(0), encoding="utf-8")
    outgoing = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(nowhere := os.open(os.devnull, os.O_RDWR), 0)
    os.dup2(2, 1)
    if hasattr(os, "register_at_fork"):  # a child's copy of the pipe would hide this one's death
        os.register_at_fork(after_in_child=lambda: os.dup2(nowhere, outgoing.fileno(), False))
    orders: SimpleQueue[str] = SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, orders), daemon=True).start()
    try:
        while True:
            outcome = perform(Order.model_validate_json(orders.get()))
            sys.stdout.flush()
            print(outcome.model_dump_json(), file=outgoing, flush=True)
    finally:
        os._exit(1)  # stopped and saved; a normal exit would wait for `_listen`


def _listen(incoming: TextIO, orders: SimpleQueue[str]) -> None:
    for line in incoming:
        orders.put(line)
    _kill_with_children(os.getpid())  # the benchmark has died: free the run's folder at once
