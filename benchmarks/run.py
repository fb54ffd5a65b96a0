"""Print one table of benchmarks: python benchmarks/run.py [GROUP ...] [--seed N].

Each bench_GROUP.py beside this file yields its rows from cases(rng).
"""

import argparse
import secrets
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
from harness import measure

HEADINGS = ["Work", "Ours", "Peer", "Peer's time", "Ratio", "Target", "Peak MB", "Our error", "Peer's error"]


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size or unit == "µs":
            return f"{float(f'{seconds / size:.3g}'):g} {unit}"
    return ""


def row(case):
    """The cells of one row, and whether its targets were met."""
    found = measure(case)
    ratio = found["ours"] / found["peer"] if case.peer else None
    fast = case.target is None or ratio <= case.target
    small = case.max_megabytes is None or found["megabytes"] <= case.max_megabytes
    limit = f" (limit {case.max_megabytes:g}{'' if small else ', MISSED'})" if case.max_megabytes else ""
    cells = [
        case.work,
        duration(found["ours"]),
        case.peer_name,
        duration(found["peer"]) if case.peer else "",
        f"{ratio:.3g}" if case.peer else "",
        f"{case.target:g}{'' if fast else ' MISSED'}" if case.target else "",
        f"{found['megabytes']:.1f}{limit}",
        *("" if found[side] is None else f"{found[side]:.0e}" for side in ("error", "peer_error")),
    ]
    return cells, fast and small


def main():
    groups = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(groups))
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: a fresh one")
    arguments = parser.parse_args()
    print(f"Seed {arguments.seed}\n\n| {' | '.join(HEADINGS)} |\n|{' --- |' * len(HEADINGS)}")
    missed = 0
    for group in arguments.groups or groups:
        for case in import_module(f"bench_{group}").cases(np.random.default_rng(arguments.seed)):
            cells, met = row(case)
            missed += not met
            print(f"| {' | '.join(cells)} |", flush=True)
    print(f"\nTargets missed: {missed}")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
