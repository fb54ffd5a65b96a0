"""The book's commands beside the stock tools, on a copy of the whole book."""

import itertools
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import nbformat
import numpy as np
import yaml
from harness import Case, command

from grrnb import book

BIN = Path(sys.executable).parent
grrnb = partial(command, BIN / "grrnb")


def differing_outputs(ours, theirs):
    """The share of a chapter's printed results and tables that are not the same in two notebooks."""

    def results(path):
        outputs = [output for cell in nbformat.read(path, 4).cells for output in cell.get("outputs", [])]
        texts = (output.get("text") or output.get("data", {}).get("text/plain", "") for output in outputs)
        return {text for text in texts if text and not text.startswith("<")}

    expected = results(ours)
    return len(expected - results(theirs)) / len(expected)


def builds(folder):
    def cold():
        shutil.rmtree(folder / "_build/ours", ignore_errors=True)
        return grrnb("build", "--out", "_build/ours", cwd=folder)

    def stock():
        shutil.rmtree(folder / "_build/stock", ignore_errors=True)
        return command(BIN / "jupyter-book", "build", ".", "--path-output", "_build/stock", cwd=folder)

    def again():
        return grrnb("build", "--out", "_build/ours", cwd=folder)

    def after_editing_prose():
        with (folder / "chapters/theorem.md").open("a") as chapter:
            chapter.write("\nOne more sentence.\n")
        return again()

    def error(_):
        ours, theirs = folder / "_build/ours/html/_sources", folder / "_build/stock/_build/jupyter_execute"
        names = [f"chapters/{name}.ipynb" for name in ("theorem", "tables", "errata", "rivals", "designs")]
        return max(differing_outputs(ours / name, theirs / name) for name in names)

    peer = "cold jupyter-book build"
    yield Case("grrnb build, cold", cold, stock, peer, target=0.5, error=error, repeats=2)
    yield Case("grrnb build, nothing changed", again, stock, peer, target=0.05, repeats=1)
    yield Case("grrnb build, prose edited", after_editing_prose, repeats=2)


def runs(folder, rng):
    def grid(size):
        path = folder / f"grid-{size}.yml"
        path.write_text(yaml.safe_dump({"thetas": np.sort(rng.uniform(0.01, 20, size)).round(3).tolist()}))
        return path

    def ours(values, out="ours.ipynb"):
        return grrnb("run", "tables", "-f", values, "--out", out, cwd=folder)

    def stock(values):
        command(BIN / "jupytext", "--to", "ipynb", "chapters/tables.md", "-o", "tables.ipynb", cwd=folder)
        return command(BIN / "papermill", "tables.ipynb", "stock.ipynb", "-f", values, cwd=folder)

    def each(count):
        path = folder / f"class-{count}.csv"
        path.write_text("name,seed\n" + "".join(f"s{i},{rng.integers(10**6)}\n" for i in range(count)))
        return partial(grrnb, "run", "lab", "--each", path, "--student", cwd=folder)

    def error(_):
        return differing_outputs(folder / "ours.ipynb", folder / "stock.ipynb")

    for size in (1, 11, 110):
        values, peer = grid(size), "jupytext, papermill"
        work = f"grrnb run tables, a new grid of {size}"
        yield Case(work, partial(ours, values), partial(stock, values), peer, 0.6, error=error)
    yield Case("grrnb run tables, to HTML", partial(ours, grid(11), "ours.html"), repeats=3)
    yield Case("grrnb run lab --each, 30 students", each(30), each(3), "3 students", target=12, repeats=2)


def quick_commands(folder):
    refusal = partial(grrnb, "build", "-p", "draws", "1e15", cwd=folder, status=1)
    copies = (folder / f"_build/copy-{number}" for number in itertools.count())
    numpy = partial(command, sys.executable, "-c", "import numpy")
    yield Case("grrnb --help", partial(grrnb, "--help"), numpy, "import numpy", target=3)
    yield Case("grrnb params", partial(grrnb, "params", cwd=folder), numpy, "import numpy")
    yield Case("grrnb init", lambda: grrnb("init", next(copies)), numpy, "import numpy")
    yield Case("grrnb build, refusing draws = 1e15", refusal, numpy, "import numpy")


def cases(rng):
    with tempfile.TemporaryDirectory() as temporary:
        folder = book.init(temporary)
        yield from quick_commands(folder)
        yield from runs(folder, rng)
        yield from builds(folder)
