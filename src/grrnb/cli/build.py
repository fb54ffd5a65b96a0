"""grrnb build"""

import argparse

from grrnb import book
from grrnb.cli.options import add_shared, given_values


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It builds the book in the current folder if there is one, or else the packaged book."
    add_shared(parser)
    parser.add_argument("--out", default="_build", metavar="DIR", help="write DIR/html (default: _build)")
    parser.add_argument("--pdf", action="store_true", help="also write DIR/html/book.pdf (needs TeX)")
    parser.add_argument("--force", action="store_true", help="run every chapter, changed or not")
    parser.add_argument("--draft", action="store_true", help="print Sphinx's warnings without failing")


def main(args: argparse.Namespace) -> None:
    options = {name: getattr(args, name) for name in ("out", "student", "pdf", "timeout", "force", "draft")}
    site = book.build(given_values(args), **options)
    print(site / "index.html")
    if args.pdf:
        print(site / "book.pdf")
