"""grrnb run"""

import argparse

from grrnb import book
from grrnb.cli.options import add_shared, given_values


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("chapter", metavar="CHAPTER", help="a chapter's name, such as tables")
    add_shared(parser)
    parser.add_argument(
        "--each", metavar="FILE", help="a CSV or YAML file of parameter sets; one output for each"
    )
    parser.add_argument("--out", metavar="PATH", help="a file ending in .ipynb or .html, or a folder")
    parser.add_argument("--format", choices=["ipynb", "html"], help="for output to a folder (default: ipynb)")
    parser.add_argument("--report", action="store_true", help="leave the exercises out and hide the code")


def main(args: argparse.Namespace) -> None:
    options = {name: getattr(args, name) for name in ("out", "student", "report", "format", "timeout")}
    if args.each is None:
        print(book.run(args.chapter, given_values(args), **options))
    else:
        print(book.run_each(args.chapter, args.each, given_values(args), **options))
