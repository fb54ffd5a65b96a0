"""Reading data files, and grrnb fit from start to end."""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, command

import grrnb

READ_CSV = "import sys, pandas; pandas.read_csv(sys.argv[1])"


def sample(rng, rows, columns=10):
    X = rng.normal(size=(rows, columns)) + 3 * rng.normal(size=(rows, 1))
    frame = pd.DataFrame(X).add_prefix("x")
    return frame.assign(y=X @ rng.normal(size=columns) + rng.normal(size=rows))


def with_labels(rng, frame):
    rows = len(frame)
    days = pd.date_range("2020", periods=1500).astype(str)
    return frame.assign(
        name=[f"person {i}" for i in range(rows)],
        day=rng.choice(days, rows),
        region=rng.choice(["north", "south", "west", "köln"], rows),
        x0=frame.x0.mask(rng.random(rows) < 0.01),
    )


def cell_error(written, read):
    return float(abs(read.to_numpy() - written.to_numpy()).max())


def slope_error(frame, printed):
    """The printed OLS slopes against NumPy's on the numbers that were written."""
    frame = pd.get_dummies(frame.drop(columns=["name", "day"], errors="ignore").dropna(), drop_first=True)
    X = np.column_stack([np.ones(len(frame)), frame.drop(columns="y").to_numpy(float)])
    wanted = np.linalg.lstsq(X, frame.y)[0][1:]
    return float(abs(list(json.loads(printed.stdout)["ols"].values()) - wanted).max() / abs(wanted).max())


def fit_command(path, *words):
    return command(sys.executable, "-m", "grrnb", "fit", path, "--response", "y", "--format", "json", *words)


def whole_commands(rng, folder):
    million = sample(rng, 10**6)
    tables = {
        "100 × 11": (million[:100], None),
        "100,000 × 11": (million[: 10**5].round(6), None),
        "1,000,000 × 11, 6 decimals": (million.round(6), 1.5),
        "1,000,000 × 11, all digits": (million, 1.5),
        "1,000,000 × 14, text and gaps": (with_labels(rng, million.round(6)), 1.5),
    }
    for i, (size, (frame, target)) in enumerate(tables.items()):
        frame.to_csv(path := folder / f"{i}.csv", index=False)
        ours, peer = partial(fit_command, path), partial(command, sys.executable, "-c", READ_CSV, path)
        yield Case(
            f"grrnb fit, CSV {size}", ours, peer, "pandas.read_csv", target, partial(slope_error, frame)
        )
    tenth, whole = (partial(grrnb.read_table, folder / f"{i}.csv") for i in (1, 2))
    yield Case(
        "read_table, CSV 1,000,000 rows", whole, tenth, "a tenth", 12, partial(cell_error, million.round(6))
    )
    for i, rows in enumerate(("100", "100,000", "1,000,000")):
        ours = partial(fit_command, folder / f"{i}.csv", "--report", folder / "report.html")
        yield Case(f"grrnb fit --report, {rows} rows", ours, repeats=1)


def readers(rng, folder):
    for rows in 100, 2000, 20_000:
        frame = (1000 * sample(rng, rows)).round(2)
        frame.to_excel(book := folder / f"{rows}.xlsx", index=False)
        frame.map("{:,.2f}".format).to_csv(typed := folder / f"typed {rows}.csv", index=False)
        frame.to_csv(commas := folder / f"commas {rows}.csv", index=False, sep=";", decimal=",")
        for kind, path, peer in (
            ("xlsx", book, pd.read_excel),
            ("CSV with thousands commas", typed, partial(pd.read_csv, thousands=",")),
            ("CSV with decimal commas", commas, partial(pd.read_csv, sep=";", decimal=",")),
        ):
            work, ours = f"read_table, {kind}, {rows:,} × 11", partial(grrnb.read_table, path)
            error = partial(cell_error, frame)
            yield Case(work, ours, partial(peer, path), "pandas, told the format", error=error, repeats=2)
    whole, tenth = (partial(grrnb.read_table, folder / f"{rows}.xlsx") for rows in (20_000, 2000))
    yield Case("read_table, xlsx 20,000 rows", whole, tenth, "a tenth", 12, repeats=3)
    yield Case("longley", grrnb.longley)


def cases(rng):
    with tempfile.TemporaryDirectory() as folder:
        yield from readers(rng, Path(folder))
        yield from whole_commands(rng, Path(folder))
