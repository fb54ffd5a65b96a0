"""A process that imports the slow libraries once, then forks a fresh copy of itself for each task.

It reads one task a line and answers with the new process's id. When its input closes, which happens
however the parent ends, it kills every task. The standard library's fork server would not do: it runs the
caller's script again in each child, and lives as long as the caller, with whatever code it first loaded.
"""

import gc
import json
import os
import shutil
import signal
import subprocess
import sys
import traceback
import warnings
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import psutil

from grrnb.book import inputs

# Elsewhere there is no fork, or system libraries are not safe after one, and each task starts from nothing.
CAN_FORK = sys.platform == "linux"


def command(function: str, *arguments: str) -> list[str]:
    """The command that calls one of this module's functions in a new Python."""
    code = f"import sys; from {__name__} import {function}; {function}(*sys.argv[1:])"
    return [sys.executable, "-P", "-c", code, *arguments]


def serve(scratch: str, *preload: str) -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # What a library prints must not pass for an answer.
    start = _fork if CAN_FORK else _spawn
    try:
        if CAN_FORK:
            _preload(preload)
        for task in sys.stdin:
            print(start(task), file=answers)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        stop(os.getpid())


def perform(task: str) -> None:
    """Do one task in this process, with its output going to its log."""
    module, arguments, folder, log = json.loads(task)
    if not CAN_FORK:
        inputs.watch()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    descriptor = os.open(log, os.O_WRONLY | os.O_CREAT)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    os.chdir(Path(folder))
    import_module(module).main(*arguments)


def stop(server: int) -> None:
    """Kill the server and all that descends from it. Its process group holds even the orphans."""
    with suppress(OSError, psutil.NoSuchProcess):
        if sys.platform == "win32":
            kill(psutil.Process(server))
        else:
            os.killpg(server, signal.SIGKILL)


def kill(process: psutil.Process) -> None:
    """Kill a process and all that it started."""
    with suppress(psutil.NoSuchProcess):
        for member in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


def _preload(modules: tuple[str, ...]) -> None:
    inputs.watch()
    gc.disable()
    for name in modules:
        import_module(name)
    gc.freeze()  # Children then neither scan nor copy what was loaded.
    gc.enable()
    signal.signal(signal.SIGCHLD, _reap)


def _reap(*_: object) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _fork(task: str) -> int:
    with warnings.catch_warnings(action="ignore"):  # About BLAS threads, which BLAS makes safe to fork.
        if pid := os.fork():
            return pid
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        perform(task)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def _spawn(task: str) -> int:
    return subprocess.Popen(command("perform", task), stdin=subprocess.DEVNULL).pid
