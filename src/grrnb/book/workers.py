"""The processes that do the work: a stock Jupyter kernel for each run of a chapter, and one for Sphinx."""

import asyncio
import copy
import errno
import json
import logging
import os
import pickle
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook

from grrnb.arguments import whole_number
from grrnb.book.edition import KERNEL
from grrnb.book.parameters import Values
from grrnb.book.sources import VALUES_VARIABLE, Book, Page, code_cells

Key = TypeVar("Key")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
MAX_TIMEOUT = 10**6

_LONGEST_SOCKET_PATH = 90
_NO_FILES: dict[str, list[str]] = {"read": [], "written": [], "reread": []}
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_CACHE = "__import__('importlib').import_module('grrnb.book.cache')"  # This leaves no name in the chapter.

logging.getLogger("papermill").addHandler(logging.NullHandler())  # It would repeat each failure.


class Kernels:
    """Runs chapters under papermill, on this Python whatever kernels the user has registered."""

    def __init__(self, timeout: float | None, environment: Mapping[str, str] | None = None) -> None:
        self._timeout = timeout if timeout is None else whole_number("timeout", timeout, 1, MAX_TIMEOUT)
        # One thread and one hash seed give the same numbers on every run.
        self._environment = {"OMP_NUM_THREADS": "1", "PYTHONHASHSEED": "0", **os.environ, "GRRNB_FIGURES": ""}
        self._environment |= {VALUES_VARIABLE: "", "MPLBACKEND": "module://matplotlib_inline.backend_inline"}
        self._environment |= environment or {}
        self._running: set[Any] = set()
        self._stopped = False

    @contextmanager
    def side_by_side(self, jobs: Mapping[Key, Callable[[], Any]]) -> Iterator[Iterator[tuple[Key, Any]]]:
        """Gives each job's result or ValueError as it ends, with progress. No kernel outlives the block."""
        # One job more than the cores keeps them busy while a kernel waits for its next cell.
        with ThreadPoolExecutor(min(CORES + 1, 8)) as pool:
            keys = {pool.submit(_attempt, job): key for key, job in jobs.items()}

            def results() -> Iterator[tuple[Key, Any]]:
                for count, future in enumerate(as_completed(keys), 1):
                    result, seconds = future.result()
                    verdict = "FAILED" if isinstance(result, ValueError) else f"{seconds:.1f} s"
                    print(f"[{count}/{len(keys)}] {keys[future]}: {verdict}", file=sys.stderr)
                    yield keys[future], result

            try:
                yield results()
            finally:
                self._stopped = True
                pool.shutdown(wait=False, cancel_futures=True)
                for manager in list(self._running):
                    with suppress(AttributeError):  # It has not started yet, or has just ended.
                        manager.provisioner.process.kill()

    def run(self, page: Page, notebook: NotebookNode, values: Values) -> dict[str, Any]:
        """The outputs of an edition's cells, and the files that they read, wrote, and wrote and read."""
        cells, settings = code_cells(notebook), page.execution
        excluded = any(page.file.match(pattern) for pattern in settings.execution_excludepatterns)
        switched_off = excluded or settings.execution_mode == "off"
        if switched_off and values:
            raise ValueError(f"{page} cannot take values: execute_notebooks or exclude_patterns stops it")
        up_to_date = settings.execution_mode == "auto" and not values and all(cell.outputs for cell in cells)
        if switched_off or up_to_date or not cells:
            return {"outputs": [cell.outputs for cell in cells], "metadata": {}, **_NO_FILES}
        if (language := notebook.metadata.get("kernelspec", {}).get("language", "python")) != "python":
            raise ValueError(f"{page}: only Python can be run, and its kernelspec asks for {language}")
        with tempfile.TemporaryDirectory(prefix="grrnb-", ignore_cleanup_errors=True) as scratch:
            record = Path(scratch, "inputs")
            first, last = (f"{_CACHE}.{call}" for call in ("watch()", f"save_inputs({str(record)!r})"))
            done = self._execute(page, [new_code_cell(first), *cells, new_code_cell(last)], scratch)
            files = json.loads(record.read_text())
        files["read"] = [name for name in files["read"] if not name.startswith(scratch)]
        # A book in the home folder also holds the libraries' caches, but those are hidden.
        in_book = re.compile(re.escape(str(page.book.root)) + r"([\\/][^.\\/][^\\/]*)+")
        files["written"] = list(filter(in_book.fullmatch, files["written"]))
        if values.get("data"):  # A compiled library may have read it unseen.
            files["read"].append(str(values["data"]))
        metadata = {"kernelspec": KERNEL, "language_info": {"name": "python", "pygments_lexer": "ipython3"}}
        metadata |= {key: value for key, value in done.metadata.items() if key == "widgets"}
        return {"outputs": [cell.outputs for cell in done.cells[1:-1]], "metadata": metadata, **files}

    def _execute(self, page: Page, cells: list[NotebookNode], scratch: str) -> NotebookNode:
        # These are slow to load, and a build that runs nothing needs none of them.
        from jupyter_client import AsyncKernelManager
        from jupyter_client.kernelspec import KernelSpecManager
        from jupyter_core.utils import ensure_event_loop
        from nbclient.exceptions import CellTimeoutError
        from papermill.engines import NBClientEngine

        kernels, settings, socket = self, page.execution, str(Path(scratch, "kernel"))
        private = os.name == "posix" and len(os.fsencode(socket)) < _LONGEST_SOCKET_PATH
        # An IPython folder of its own keeps the user's start-up scripts out of the chapter.
        options = {"env": self._environment | {"IPYTHONDIR": scratch}, "stdout": subprocess.DEVNULL}
        options |= {"cwd": scratch if settings.execution_in_temp else str(page.file.parent)}

        class Manager(AsyncKernelManager):
            async def start_kernel(self, **given: Any) -> None:  # type: ignore[override]
                self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
                if private:
                    self.transport, self.ip = "ipc", socket
                self.connection_file = f"{socket}.json"
                kernels._running.add(self)
                await super().start_kernel(**given, **options, stderr=subprocess.DEVNULL)

        started = [cells[0]]

        def on_cell_start(cell: NotebookNode, cell_index: int) -> None:
            if self._stopped:
                raise RuntimeError
            started.append(cell)

        timeout = self._timeout or settings.execution_timeout
        notebook = new_notebook(cells=copy.deepcopy(cells), metadata={"papermill": {}})
        for cell in notebook.cells:
            cell.metadata["papermill"] = {}
        try:
            done = NBClientEngine.execute_notebook(
                notebook,
                "python3",
                progress_bar=False,
                kernel_manager_class=Manager,
                shutdown_kernel="immediate",
                execution_timeout=timeout,
                allow_errors=settings.execution_allow_errors,
                coalesce_streams=True,
                record_timing=False,
                on_cell_start=on_cell_start,
            )
            if not started[-1].metadata.papermill.exception:
                return done
            error = next(output for output in started[-1].outputs if output.output_type == "error")
            problem = f"{error.ename}: {error.evalue}".removesuffix(": ")
            if line := re.search(r"(?m)^-+> *\d+ (.*)", _COLOUR.sub("", "\n".join(error.traceback))):
                problem += f"\n    in: {line[1].strip()}"
        except CellTimeoutError:
            problem = f"the cell timed out after {timeout} s (--timeout allows more)"
            loop = ensure_event_loop()  # nbclient leaves a listener waiting, which would complain at exit.
            for listener in asyncio.all_tasks(loop):
                listener.cancel()
            loop.run_until_complete(asyncio.sleep(0))
        except RuntimeError:
            problem = "the kernel died, perhaps for want of memory"
        raise ValueError(f"{page}:{started[-1].metadata.get('line', 1)}: {problem}")


class SphinxProcess:
    """Runs `grrnb.book.rendering` apart, since Sphinx and its extensions alter the process they run in."""

    def __init__(self, task: str, subject: object, book: Book, work: Path, flags: list[str]) -> None:
        work.mkdir(parents=True, exist_ok=True)
        self._log = work / "log"
        command = [sys.executable, "-X", "utf8", "-P", "-m", "grrnb.book.rendering"]
        with self._log.open("w") as log:
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log)
        self.send((task, subject, book.root, work, flags))

    def __enter__(self) -> "SphinxProcess":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        with suppress(OSError, ValueError):
            self._process.communicate()

    def send(self, message: object) -> None:
        assert self._process.stdin
        with suppress(OSError):  # If it has failed, `wait` says why.
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def wait(self) -> bool:
        """Wait for its end, print its warnings, and say whether there were any. A failure is a ValueError."""
        self._process.communicate()
        log = _COLOUR.sub("", self._log.read_text(encoding="utf-8", errors="replace")).strip()
        if os.strerror(errno.ENOSPC) in log:  # Sphinx only warns of it, once for each file.
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self._log.parent))
        if self._process.returncode:
            reason = log or "it stopped without a message; is the disk or the memory full?"
            raise ValueError(f"Jupyter Book could not build the pages:\n{reason}")
        if log:
            print(log, file=sys.stderr)
        return bool(log)


def _attempt(job: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    try:
        return job(), time.perf_counter() - start
    except ValueError as error:
        return error, time.perf_counter() - start
