"""The options that `build` and `run` share."""

import argparse
import re
from typing import Any


def add_shared(parser: argparse.ArgumentParser) -> None:
    # So that a value such as -1e3 or -1,2 reaches its own check, instead of passing for an option.
    parser._negative_number_matcher = re.compile(r"-(\.?\d|inf)")
    parser.add_argument(
        *("-p", "--parameters"),
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter; a list is 0.5,2 or '[0.5, 2]' (see `grrnb params`)",
    )
    parser.add_argument(
        *("-f", "--parameters_file"),
        action="append",
        default=[],
        metavar="FILE",
        help="a YAML file of parameters; -p wins over it",
    )
    parser.add_argument("--student", action="store_true", help="leave every solution out")
    parser.add_argument("--timeout", type=int, metavar="SECONDS", help="the time allowed for one cell")


def given_values(args: argparse.Namespace) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for path in args.parameters_file:
        from grrnb.book.values import read_values

        values |= read_values(path)
    return values | dict(args.parameters)
