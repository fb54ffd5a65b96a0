"""grrnb init"""

import argparse

from grrnb import book


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="where to put the copy; no file there is overwritten")


def main(args: argparse.Namespace) -> None:
    print(book.init(args.folder))
