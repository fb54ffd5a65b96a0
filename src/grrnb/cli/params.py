"""grrnb params"""

import argparse
import itertools

from grrnb import book


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("chapter", nargs="?", metavar="CHAPTER", help="one chapter (default: all)")


def main(args: argparse.Namespace) -> None:
    chapters = itertools.groupby(book.params(args.chapter), lambda parameter: parameter.chapter)
    lists = ["\n  ".join([chapter, *map(str, parameters)]) for chapter, parameters in chapters]
    print("\n\n".join(lists) or "There are no parameters.")
