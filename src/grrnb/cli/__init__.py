"""The grrnb command. Each subcommand is a module here with `add_arguments(parser)` and `main(args)`."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

COMMANDS = {
    "build": "run the chapters and build the book",
    "run": "run one chapter to a notebook or a web page",
    "params": "list the chapters' parameters",
    "init": "make an editable copy of the book",
    "table": "print exact tables of bias, MSE and efficiency",
    "fit": "fit the estimator to a data file",
}


class ShowVersion(argparse.Action):
    """Looks the version up only when asked, since importlib.metadata is slow to load."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"grrnb {version('grrnb')}")
        parser.exit()


def parser_for(words: Sequence[str]) -> argparse.ArgumentParser:
    """The parser, with options for the one command that `words` name, so that no other is imported."""
    parser = argparse.ArgumentParser(
        prog="grrnb", description="An executable book on the risk of generalized ridge regression."
    )
    parser.add_argument("--version", action=ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name in words[:1]:
            module = import_module(f"grrnb.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(main=module.main)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. A user's mistake is a message, not a traceback."""
    words = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    # OpenBLAS's idle threads would spin through our imports and reading, and take a core from them.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    try:
        args = parser_for(words).parse_args(words)
        args.main(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has left; Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError) as error:
        print(f"grrnb {words[0]}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"grrnb {words[0]}: interrupted", file=sys.stderr)
        return 130
    return 0
