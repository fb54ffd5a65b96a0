"""Start tasks in the fork server, several at a time, and leave nothing running afterwards."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

import psutil

from grrnb.book import forkserver

Result = TypeVar("Result")

# What nearly every chapter imports.
FOR_KERNELS = (
    "grrnb.book.kernel",
    "pandas",
    "scipy.special",
    "matplotlib.figure",
    "matplotlib.backends.backend_svg",
)


@dataclass(frozen=True)
class Task:
    process: psutil.Process | None  # None if it ended before it could be looked up
    log: Path

    def alive(self) -> bool:
        with suppress(psutil.NoSuchProcess):
            return bool(self.process and self.process.is_running() and self.process.status() != "zombie")
        return False

    def wait(self) -> None:
        while self.alive():
            time.sleep(0.02)

    def kill(self) -> None:
        if self.process:
            forkserver.kill(self.process)

    def output(self) -> str:
        return self.log.read_text(encoding="utf-8", errors="replace").strip() if self.log.exists() else ""


class Workers:
    """The fork server, as a context manager. It loads `preload` while the caller gets on with other work."""

    def __init__(self, preload: Sequence[str], environment: Mapping[str, str] | None = None) -> None:
        self._scratch = Path(tempfile.mkdtemp(prefix="grrnb-"))
        self._names = itertools.count()
        self._lock = threading.Lock()
        self._log = self.scratch_file()
        # One thread and one hash seed give the same numbers on every run; a private IPython folder
        # keeps the user's start-up scripts out of the chapters.
        settings = {"OMP_NUM_THREADS": "1", "PYTHONHASHSEED": "0", **os.environ, "PYTHONIOENCODING": "utf-8"}
        settings |= {"IPYTHONDIR": str(self._scratch), "GRRNB_FIGURES": "", **(environment or {})}
        settings["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
        with self._log.open("w") as log:
            self._server = subprocess.Popen(
                forkserver.command("serve", str(self._scratch), *preload),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=settings,
                start_new_session=True,  # Ctrl-C then reaches only the caller, which stops the rest in order.
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._server.returncode is None:
            forkserver.stop(self._server.pid)
        with self._lock, suppress(ValueError, OSError):
            self._server.communicate()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def scratch_file(self) -> Path:
        return self._scratch / str(next(self._names))

    def is_scratch(self, path: str) -> bool:
        return path.startswith(str(self._scratch))

    def start(self, module: str, arguments: Sequence[object], folder: Path) -> Task:
        """Call `module.main(*arguments)` in a new process that stands in `folder`."""
        assert self._server.stdin and self._server.stdout
        log = self.scratch_file()
        try:
            with self._lock:
                self._server.stdin.write(
                    json.dumps([module, arguments, folder, log], default=str).encode() + b"\n"
                )
                self._server.stdin.flush()
                pid = int(self._server.stdout.readline())
        except (ValueError, OSError):
            raise ValueError(f"Python could not start.\n{Task(None, self._log).output()}") from None
        with suppress(psutil.NoSuchProcess):
            return Task(psutil.Process(pid), log)
        return Task(None, log)

    def each(self, jobs: Mapping[str, Callable[[], Result]]) -> Iterator[tuple[str, Result | ValueError]]:
        """Do the jobs side by side, showing progress. One that fails yields its error; the rest go on."""
        from tqdm import tqdm

        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        # One job more than the cores keeps them busy while a kernel waits for its next cell.
        pool = ThreadPoolExecutor(min(cores + 1, 8))
        try:
            names = {pool.submit(_attempt, job): name for name, job in jobs.items()}
            with tqdm(total=len(jobs), unit="notebook", leave=False, disable=None) as bar:
                for count, future in enumerate(as_completed(names), 1):
                    result, seconds = future.result()
                    verdict = "FAILED" if isinstance(result, ValueError) else f"{seconds:.1f} s"
                    bar.write(f"[{count}/{len(jobs)}] {names[future]}: {verdict}", file=sys.stderr)
                    bar.update()
                    yield names[future], result
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            self.close()
            raise
        finally:
            pool.shutdown()


def _attempt(job: Callable[[], Result]) -> tuple[Result | ValueError, float]:
    start = time.perf_counter()
    try:
        return job(), time.perf_counter() - start
    except ValueError as error:
        return error, time.perf_counter() - start
