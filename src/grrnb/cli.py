"""The grrnb command. Each sub-command imports its libraries when it runs, so that --help is quick."""

import argparse
import atexit
import gc
import io
import itertools
import json
import os
import re
import shlex
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grrnb import book

if TYPE_CHECKING:
    import pandas as pd

    from grrnb.regression.fit import Fit

# These are named as in `read_table` and `fit`, and as the parameters of the report's chapter.
LAYOUT_OPTIONS = ("sheet", "delimiter", "decimal", "encoding", "header")
FILE_OPTIONS = (*LAYOUT_OPTIONS, "missing", "not_missing", "skip_rows", "keep_rows", "categorical")
COLUMN_OPTIONS = ("predictors", "drop", "categorical")

LARGE_BYTES = 5_000_000  # from here on there is a wait worth explaining
QUICK_CELLS, QUICK_COMPONENTS = 500_000, 150  # up to both, cross-validation takes about a second
MAX_CELLS = 100_000
_VALUE = "\0"  # No command line holds this, so it can mark a value such as -1e3, which looks like an option.


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. A user's mistake is a message, not a traceback."""
    words = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # Files are UTF-8 everywhere; a terminal shows what it can.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    # OpenBLAS's idle threads would spin through our imports and reading, and take a core from them.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    if argv is None:  # Searching the libraries for garbage, as they load and at exit, would take 0.1 s.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    for index in range(len(words) - 2):
        if words[index] in ("-p", "--parameters") and not words[index + 2].startswith("--"):
            words[index + 2] = _VALUE + words[index + 2]
    try:
        args = parser().parse_args(words)
        args.main(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has left; Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError) as error:
        print(f"grrnb {words[0]}: {_with_flags(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"grrnb {words[0]}: interrupted", file=sys.stderr)
        return 130
    return 0


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("grrnb", description="An executable book on the risk of ridge regression.")
    top.add_argument("--version", action="version", version=f"grrnb {version('grrnb')}")
    commands = top.add_subparsers(metavar="COMMAND", required=True)

    def command(name: str, action: Any, summary: str) -> argparse.ArgumentParser:
        one = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        one.set_defaults(main=action)
        return one

    build = command("build", _build, "build the book in this folder, or the packaged one")
    run = command("run", _run, "run one chapter to a notebook or a web page")
    run.add_argument("chapter", metavar="CHAPTER", help="a chapter's name, such as tables")
    for add in build.add_argument, run.add_argument:
        value = "set a parameter; a list is 0.5,2 or '[0.5, 2]' (see `grrnb params`)"
        add("-p", "--parameters", nargs=2, action="append", metavar=("NAME", "VALUE"), help=value)
        add("-f", "--parameters_file", action="append", metavar="FILE", help="YAML parameters; -p wins")
        add("--student", action="store_true", help="leave every solution out")
        add("--timeout", type=int, metavar="SECONDS", help="the time allowed for one cell")
    build.add_argument("--out", default="_build", metavar="DIR", help="write DIR/html (default: _build)")
    build.add_argument("--pdf", action="store_true", help="also write DIR/html/book.pdf (needs TeX)")
    build.add_argument("--force", action="store_true", help="run every chapter, changed or not")
    build.add_argument("--draft", action="store_true", help="print Sphinx's warnings without failing")
    run.add_argument("--each", metavar="FILE", help="a class list or other parameter sets; one copy for each")
    run.add_argument("--out", metavar="PATH", help="a file ending in .ipynb or .html, or a folder")
    run.add_argument("--format", choices=["ipynb", "html"], help="for output to a folder (default: ipynb)")
    run.add_argument("--report", action="store_true", help="leave the exercises out and hide the code")

    params = command("params", _params, "list the chapters' parameters")
    params.add_argument("chapter", nargs="?", metavar="CHAPTER", help="one chapter (default: all)")

    init = command("init", lambda args: print(book.init(args.folder)), "make an editable copy of the book")
    init.add_argument("folder", metavar="DIR", help="where to put the copy; no file there is overwritten")

    add = command("table", _table, "print exact tables of bias, MSE and efficiency").add_argument
    grid = "separated by spaces or commas (default: the paper's)"
    add("--theta", type=_numbers, nargs="+", help=f"signal strengths τ²/2, {grid}")
    add("--nu", type=_numbers, nargs="+", help=f"degrees of freedom from 1 to inf, {grid}")
    add("--rule", default="hk", help="shrinkage rule (default: hk, the paper's)")
    formats = ["text", "csv", "markdown", "latex"]
    add("--format", choices=formats, type=str.lower, default="text", help="default: text; csv has all digits")

    _add_fit_arguments(command("fit", _fit, "fit the estimator to a data file"))
    return top


def _add_fit_arguments(parser: argparse.ArgumentParser) -> None:
    several: dict[str, Any] = {"nargs": "+", "action": "extend"}
    parser.add_argument("file", type=Path, metavar="FILE", help="a CSV, TSV or xlsx file")
    parser.add_argument("--response", required=True, metavar="NAME", help="the column to explain")

    add = parser.add_argument_group("the model").add_argument
    rules = "hk (the paper's, and the default), auto (for prediction), another rule's name, or a fixed k"
    add("--rule", default="hk", help=rules)
    add("--predictors", **several, metavar="NAME", help="use only these columns")
    add("--drop", **several, metavar="NAME", help="leave these columns out")
    add("--categorical", **several, metavar="NAME", help="treat these columns as categories")
    add("--no-intercept", action="store_true", help="fit through the origin")
    add("--no-scale", action="store_true", help="shrink in the columns' own units")

    add = parser.add_argument_group("the file (worked out when left out)").add_argument
    add("--sheet", help="a workbook's sheet, by name or by number from 1")
    add("--delimiter", metavar="MARK", help="the character between cells, or tab, or space")
    add("--decimal", metavar="MARK", help="the decimal mark: . or ,")
    add("--encoding", metavar="NAME", help="such as cp1251 or shift_jis")
    add("--header", type=int, metavar="ROW", help="the row of names, from 1; 0 if there is none")
    add("--missing", **several, metavar="CELL", help="more spellings of a missing value")
    add("--not-missing", **several, metavar="CELL", help="cells, such as NA, that are a category")
    add("--skip-rows", **several, metavar="ROW", help="leave these rows out")
    add("--keep-rows", **several, metavar="ROW", help="rows that are data, though they look like totals")

    add = parser.add_argument_group("the output").add_argument
    add("--format", choices=("text", "csv", "json"), default="text", help="default: text")
    add("--predict", type=Path, metavar="NEW", help="print a prediction for each row of this file instead")
    add("--compare", action="store_true", help="also show how well each rule predicts, however long it takes")
    add("--report", type=Path, metavar="FILE.html", help="also write a full report")


def _build(args: argparse.Namespace) -> None:
    site = book.build(_values(args), **_given(args, ("out", "student", "pdf", "timeout", "force", "draft")))
    print(site / "index.html")
    if args.pdf:
        print(site / "book.pdf")


def _run(args: argparse.Namespace) -> None:
    options = _given(args, ("out", "student", "report", "format", "timeout"))
    if args.each is None:
        print(book.run(args.chapter, _values(args), **options))
    else:
        print(book.run_each(args.chapter, args.each, _values(args), **options))


def _values(args: argparse.Namespace) -> dict[str, Any]:
    from grrnb.book.sources import read_yaml

    values: dict[str, Any] = {}
    for path in args.parameters_file or []:
        if not isinstance(written := read_yaml(Path(path)) or {}, dict):
            raise ValueError(f"{path} must hold `name: value` lines")
        values |= written
    return values | {name: value.removeprefix(_VALUE) for name, value in args.parameters or []}


def _params(args: argparse.Namespace) -> None:
    chapters = itertools.groupby(book.params(args.chapter), lambda parameter: parameter.chapter)
    lists = ["\n  ".join([chapter, *map(str, parameters)]) for chapter, parameters in chapters]
    print("\n\n".join(lists) or "There are no parameters.")


def _numbers(text: str) -> list[float]:
    try:
        return [float(word) for word in text.strip("[]").replace(",", " ").split()]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number or a list of numbers") from None


def _table(args: argparse.Namespace) -> None:
    from grrnb import risk
    from grrnb.display.paper_tables import QUANTITIES, on_grid
    from grrnb.display.tables import Table
    from grrnb.paper import NUS, THETAS

    thetas, nus = (list(itertools.chain(*lists)) for lists in (args.theta or [THETAS], args.nu or [NUS]))
    if not 0 < len(thetas) * len(nus) <= MAX_CELLS:
        raise ValueError(f"--theta and --nu must make from 1 to {MAX_CELLS:,} cells")
    if args.format == "csv":
        theta, nu = zip(*itertools.product(map(float, thetas), map(float, nus)), strict=True)
        found = risk(theta, nu, args.rule)
        rows = zip(theta, nu, *(getattr(found, name).tolist() for name in QUANTITIES), strict=True)
        sys.stdout.write(Table(["theta", "nu", *QUANTITIES], list(map(list, rows)), shown=[]).to_csv())
    else:
        tables = (on_grid(name, thetas, nus, args.rule) for name in QUANTITIES)
        print("\n\n".join(getattr(table, f"to_{args.format}")() for table in tables))


def _fit(args: argparse.Namespace) -> None:
    from grrnb.data.files import read_like, read_table
    from grrnb.regression.fit import DataWarning, fit
    from grrnb.regression.shrink import fitting_rule

    fitting_rule(args.rule)  # a mistake in the options should not wait for a long file
    if args.report and args.report.suffix.lower() != ".html":
        raise ValueError(f"--report must name a file that ends in .html, not {args.report}")
    if args.file.is_file() and (size := args.file.stat().st_size) > LARGE_BYTES:
        print(f"Reading and fitting {args.file.name} ({size / 1e6:,.0f} MB)", file=sys.stderr, flush=True)
    frame = read_table(args.file, **_given(args, FILE_OPTIONS))
    model = {"rule": args.rule, "intercept": not args.no_intercept, "scale": not args.no_scale}
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # the notes are printed below
        result = fit(frame, args.response, **model, **_given(args, COLUMN_OPTIONS))

    if args.predict:
        try:
            notes = [*result.notes, *_print_predictions(result, read_like(args.predict, frame), args.format)]
        except ValueError as error:
            alike = f"It is read as {args.file.name} was, with the same units and marks"
            raise ValueError(f"--predict {args.predict.name}: {error}. {alike}") from None
    else:
        notes = _print_summary(result, args.format)
    # Only the text summary is for reading; in other output a sentence would get in a program's way.
    is_prose = args.format == "text" and not args.predict
    sys.stdout.flush()
    for note in notes:
        print(_with_flags(note), file=sys.stderr)
    if args.format == "text" or args.predict or args.compare:
        print(f"\n{_advice(result, args)}", file=sys.stdout if is_prose else sys.stderr, flush=True)

    if args.report:
        from grrnb.book import run, sources

        values = {"data": str(args.file), "response": args.response, **model}
        values |= _given(args, FILE_OPTIONS + COLUMN_OPTIONS)
        title = f"Predicting {args.response} from {args.file.name}"
        run("your-data", values, out=args.report, report=True, title=title, source=sources.PACKAGED)
        print(f"Wrote {args.report}", file=sys.stderr)


def _given(args: argparse.Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _with_flags(text: str) -> str:
    """Spell the options that a message names as they are typed here."""
    names = "|".join(["rule", *FILE_OPTIONS, *COLUMN_OPTIONS])
    return re.sub(f"`({names})`", lambda name: _flag(name[1]), text)


def _csv(frame: "pd.DataFrame") -> str:
    from grrnb.display import table

    return table(frame.astype(object).where(frame.notna(), "")).to_csv()


def _print_summary(result: "Fit", form: str) -> list[str]:
    """Print the summary, and return the notes that it has no room for."""
    summary = result.summary()
    if form == "text":
        print(_with_flags(str(summary)))
        return []
    print(_csv(summary.coefficients) if form == "csv" else summary.to_json() + "\n", end="")
    return list(summary.notes)


def _print_predictions(result: "Fit", new: "pd.DataFrame", form: str) -> list[str]:
    """Print one prediction for each row of `new`, and return the notes on those rows."""
    predicted = new[[]].assign(prediction=result.predict(new))["prediction"]
    if form == "csv":
        new.insert(new.shape[1], "prediction", predicted, allow_duplicates=True)
        print(_csv(new.reset_index(drop=True)), end="")
    elif form == "json":
        values = predicted.astype(object).where(predicted.notna(), None)
        print(json.dumps({"row": new.index.tolist(), "prediction": values.tolist()}))
    else:
        print(predicted.reset_index().to_string(index=False, float_format="{:.8g}".format, na_rep="-"))
    notes = [f"In the new rows: {note}" for note in new.attrs["notes"]]
    if gaps := predicted.isna().sum():
        notes.append(f"A missing value left {gaps:,} of the {len(new):,} new rows with no prediction.")
    return notes


def _advice(result: "Fit", args: argparse.Namespace) -> str:
    """The recommendation and the command that follows it, or how to get them where that is slow."""
    form = result.canonical
    if not args.compare and (form.n * len(form.scales) > QUICK_CELLS or form.rank > QUICK_COMPONENTS):
        return "For a recommended rule, add --compare or --report. For prediction it is usually --rule auto."
    check = result.cross_validate()
    advice = f"{check}\n" if args.compare else f"For prediction: {check.verdict}\n"
    if check.recommended == result.rule:
        return f"{advice}That is the rule fitted here."
    words = ["grrnb", "fit", str(args.file)]
    for name, value in _given(args, ("response", *FILE_OPTIONS, *COLUMN_OPTIONS, "predict")).items():
        for word in map(str, value if isinstance(value, list) else [value]):
            words += [f"{_flag(name)}={word}"] if word.startswith("-") else [_flag(name), word]
    words += [_flag(name) for name in ("no_intercept", "no_scale") if getattr(args, name)]
    words += ["--format", args.format] if args.format != "text" else []
    return f"{advice}  {shlex.join([*words, '--rule', check.recommended])}"
