"""An ordinary IPython kernel, as a task of the fork server."""

import os
import sys

# No debugger will attach, and ipykernel does without this slow import when it fails.
sys.modules["debugpy"] = None  # type: ignore[assignment]

from ipykernel.kernelapp import IPKernelApp  # noqa: E402


def main(connection_file: str) -> None:
    sys.path.append("")  # A chapter may import a module that lies beside it.
    IPKernelApp.launch_instance(
        [
            *("-f", connection_file),
            f"--IPKernelApp.parent_handle={os.getppid() if os.name == 'posix' else 0}",
            "--HistoryManager.enabled=False",
            "--InteractiveShell.colors=nocolor",
        ]
    )
