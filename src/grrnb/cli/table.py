"""grrnb table: the paper's three tables, exact, on any grid."""

import argparse
import sys

MAX_CELLS = 100_000


def numbers(text: str) -> list[float]:
    try:
        return [float(word) for word in text.strip("[]").replace(",", " ").split()]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number or a list of numbers") from None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    grid = "separated by spaces or commas (default: the paper's)"
    parser.add_argument("--theta", type=numbers, nargs="+", help=f"signal strengths τ²/2, {grid}")
    parser.add_argument("--nu", type=numbers, nargs="+", help=f"degrees of freedom from 1 to inf, {grid}")
    parser.add_argument("--rule", default="hk", help="shrinkage rule (default: hk, the paper's)")
    parser.add_argument(
        "--format",
        choices=["text", "csv", "markdown", "latex"],
        type=str.lower,
        default="text",
        help="csv has one row for each point, with every digit (default: text)",
    )


def main(args: argparse.Namespace) -> None:
    import numpy as np

    from grrnb.display.paper_tables import QUANTITIES, on_grid
    from grrnb.display.tables import Table
    from grrnb.paper import NUS, THETAS
    from grrnb.theory.risk import risk

    thetas = np.concatenate(args.theta or [THETAS]).tolist()
    nus = np.concatenate(args.nu or [NUS]).tolist()
    if not 0 < len(thetas) * len(nus) <= MAX_CELLS:
        raise ValueError(f"--theta and --nu must make from 1 to {MAX_CELLS:,} cells")
    if args.format == "csv":
        theta, nu = (axis.ravel() for axis in np.meshgrid(thetas, nus, indexing="ij"))
        found = risk(theta, nu, args.rule)
        rows = np.column_stack([theta, nu, *(getattr(found, name) for name in QUANTITIES)]).tolist()
        sys.stdout.write(Table(["theta", "nu", *QUANTITIES], rows, shown=[]).to_csv())
    else:
        tables = (on_grid(name, thetas, nus, args.rule) for name in QUANTITIES)
        print("\n\n".join(getattr(table, f"to_{args.format}")() for table in tables))
