"""Learn which files a process depends on, and tell later whether any has changed."""

import hashlib
import json
import os
import site
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

# Upgrades replace these files, so their dates can be trusted, which saves reading thousands of them.
_INSTALLED = tuple(folder + os.sep for folder in (*site.getsitepackages(), site.getusersitepackages()))
_STANDARD = str(Path(os.__file__).parent)
_VOLATILE = ("/proc/", "/sys/", "/dev/")

_read: set[str] = set()
_written: set[str] = set()


def watch() -> None:
    """From now on, note each file that this process opens and each folder that it lists."""
    sys.addaudithook(_note)


def save(path: str) -> None:
    """Write down the files read and the modules imported so far."""
    modules = {getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())}
    files = {name for name in (_read - _written) | modules if isinstance(name, str) and _matters(name)}
    Path(path).write_text(json.dumps(sorted(files)))


def state(path: str) -> str:
    """Something that changes whenever the file or folder does."""
    place = Path(path)
    try:
        if path.startswith(_INSTALLED):
            return dated(place)
        if place.is_dir():
            return digest(sorted(entry.name for entry in place.iterdir() if entry.name != "__pycache__"))
        if not place.is_file():
            return "missing"
        with place.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "missing"


def dated(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def changed_since(paths: Iterable[str], moment: float) -> bool:
    """Whether a file was edited after `moment`, so that a run begun then may have read the old text."""
    own = (Path(path) for path in paths if not path.startswith(_INSTALLED))
    return any(path.is_file() and moment < path.stat().st_mtime <= time.time() for path in own)


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()


def _matters(name: str) -> bool:
    if name.endswith(".pyc") or name.startswith(_VOLATILE):
        return False
    return name.startswith(_INSTALLED) or not name.startswith(_STANDARD)


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "os.listdir", "os.scandir") or isinstance(arguments[0], int):
        return
    name = os.path.abspath(os.fsdecode(arguments[0] or "."))  # noqa: PTH100
    if event == "open":
        (_written if arguments[2] & (os.O_WRONLY | os.O_CREAT) else _read).add(name)
    elif "importlib" not in sys._getframe(1).f_code.co_filename:  # An import lists every folder on its path.
        _read.add(name)
