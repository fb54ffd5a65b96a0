"""Split a file into cells: text with chardet and pandas, and workbooks with calamine."""

import csv
import re
import warnings
import zipfile
from collections import Counter
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from grrnb.data import cells
from grrnb.data.layout import HEAD_ROWS, Rows, Stored, numeric_columns, uneven_row
from grrnb.data.names import listing, position, quoted, tidy

MAX_BYTES = 2_000_000_000
MAX_CELLS = 100_000_000
MAX_COLUMNS = 16_384
MAX_UNPACKED_BYTES = 500_000_000
MAX_SHEET_CELLS = 20_000_000

# Short files cannot tell one-byte encodings apart, so the only one on offer is the commonest.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_BLOCK = 1 << 18
_HEAD = 4_000_000  # characters in which the layout is looked for
_SPELT = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class TextFile:
    """A CSV or TSV file, or one with runs of spaces and tabs between its cells."""

    def __init__(self, path: Path, delimiter: str | None, encoding: str | None) -> None:
        self.path, self.notes = path, []
        self.lines, sample = _scan(path)
        self.encoding = encoding or _encoding(sample)
        if not encoding and self.encoding == "cp1252":
            self.notes.append("The text was read as Windows-1252. If names look wrong, set `encoding`.")
        try:
            with path.open(encoding=self.encoding) as file:
                text = file.read(_HEAD)
        except LookupError:
            raise ValueError(f"encoding must be a name like utf-8 or cp1252, not {encoding!r}") from None
        except UnicodeError:
            raise self._undecodable() from None
        self.is_whole = len(text) < _HEAD
        self.head = (text if self.is_whole else text.rpartition("\n")[0]).removeprefix("\ufeff")
        if not self.head and not self.is_whole:
            raise ValueError(f"line 1 is longer than the limit of {_HEAD:,} characters")
        self.delimiter = _SPELT.get(delimiter, delimiter) if delimiter else _delimiter(self.head)
        if not re.fullmatch(r'[^\w"\r\n\0.\x7f-\U0010ffff]', str(self.delimiter)):
            raise ValueError(f"delimiter must be a punctuation mark, 'tab' or 'space', not {delimiter!r:.60}")

    def _undecodable(self) -> ValueError:
        return ValueError(f"the text is not all {self.encoding}: set `encoding`, or save the file as UTF-8")

    def _reader(self) -> Any:
        lines = (found[0] for found in re.finditer(r".*\n|.+", self.head))
        if self.delimiter == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)

    def rows(self, count: int | None) -> Rows:
        """Return up to `count` opening rows as tidy text, each as long as it is in the file."""
        rows = []
        try:
            for row in islice(self._reader(), count):
                if len(row) > MAX_COLUMNS or self.lines * len(row) > MAX_CELLS:
                    raise ValueError(f"the limits are {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells")
                rows.append([tidy(cell) for cell in row])
        except csv.Error:
            raise _open_quote(len(rows) + 1) from None
        # R's write.table starts each row with its quoted name, and gives that column no header.
        one_longer = all(len(row) == len(rows[0]) + 1 for row in rows[1:])
        if one_longer and re.match(r'"[^\n]*"\n"[^"]*"[ \t]', self.head):
            rows[0].insert(0, "")
        return rows

    def body(self, start: int, width: int, mark: str | None, text: list, gaps: list) -> pd.DataFrame:
        """Return the rows after `start`. The `text` columns stay text, as do fractions without a `mark`."""
        reader = self._reader()
        above = list(islice(reader, start))
        # Only a path is read in parallel, and then the row above sets the width. (`skiprows` miscounts.)
        by_path = bool(above) and len(above[-1]) == width
        with warnings.catch_warnings(), self.path.open(encoding=self.encoding) as file:
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            for _ in range(reader.line_num):
                file.readline()
            try:
                frame = pd.read_csv(
                    self.path.absolute() if by_path else file,
                    sep=r"\s+" if self.delimiter == " " else self.delimiter,
                    encoding=self.encoding,
                    compression=None,
                    header=start - 1 if by_path else None,
                    names=range(width),
                    index_col=False,
                    dtype=dict.fromkeys(text, str) or None,
                    skip_blank_lines=False,  # so that rows keep their numbers
                    skipinitialspace=f"{self.delimiter} " in self.head,
                    decimal=mark or "\x01",
                    na_values=gaps,
                    keep_default_na=False,
                )
            except UnicodeError:
                raise self._undecodable() from None
            except (pd.errors.ParserError, pd.errors.ParserWarning, OverflowError) as error:
                raise _explained(str(error), 0 if by_path else start) from None
        # pandas types a long file piece by piece, so a code could be 7 in one piece and "007" in the next.
        if mixed := [j for j in frame if "mixed" in infer_dtype(frame[j])]:
            return self.body(start, width, mark, text + mixed, gaps)
        if reader.line_num + len(frame) <= self.lines:  # some row spans several lines
            self._check_quotes(frame, start)
        return frame

    def _check_quotes(self, frame: pd.DataFrame, start: int) -> None:
        """Refuse a cell whose lines are rows of the table: two stray quotation marks have swallowed them."""
        numeric = set(numeric_columns([row for row in self.rows(start + HEAD_ROWS)[start:] if any(row)]))
        separator = None if self.delimiter == " " else self.delimiter
        for j, column in frame.select_dtypes(exclude=["number", "bool"]).items():
            for place, cell in enumerate(column.tolist()):
                if isinstance(cell, str) and len(lines := re.split(r"\r\n?|\n", cell, maxsplit=2)) > 1:
                    first, second = (line.split(separator) or [""] for line in lines[:2])
                    pieces = [*enumerate(first, j), *enumerate(second)]
                    values = [tidy(piece) for k, piece in pieces if k in numeric and piece.strip()]
                    spans_a_row = j + len(first) <= frame.shape[1] < len(pieces)
                    if spans_a_row and values and not any(map(cells.is_word, values)):
                        raise _open_quote(start + place + 1)


class Workbook:
    """The chosen sheet of a workbook: by default, the first visible one with a table of numbers."""

    delimiter = None
    is_whole = True

    def __init__(self, path: Path, sheet: str | int | None, is_ods: bool) -> None:
        import python_calamine as calamine  # only those who read a workbook need it

        self.notes: list[str] = []
        self._knows_merges = not is_ods
        try:
            _check_unpacked_size(path)
            with path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as book:
                sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
                names = [s.name for s in sheets]
                if sheet in (None, ""):
                    visible = calamine.SheetVisibleEnum.Visible
                    self._find(book, [s.name for s in sheets if s.visible == visible])
                else:
                    numbers = {str(i): name for i, name in enumerate(names, 1) if str(i) not in names}
                    wanted = numbers.get(str(sheet), str(sheet))
                    self._load(book, names[position(wanted, names, "sheet", "sheet")])
        except (calamine.CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
            raise ValueError(f"the workbook cannot be read: {error}") from None

    def _find(self, book: Any, names: list[str]) -> None:
        for name in names:
            self._load(book, name)
            if len(names) == 1:
                return
            rows = [row for row in self.rows(HEAD_ROWS) if any(row)]
            if len(rows) > 3 and len(numeric_columns(rows)) > 1:
                others = listing([other for other in names if other != name])
                self.notes.append(f"Sheet {quoted(name)} was read. Set `sheet` for another: {others}.")
                return
        raise ValueError(f"no visible sheet has a table of numbers: set `sheet` to one of {listing(names)}")

    def _load(self, book: Any, name: str) -> None:
        sheet = book.get_sheet_by_name(name, load_merged_cells=self._knows_merges)
        height, width = (last + 1 for last in sheet.end or (0, 0))
        if height * width > MAX_SHEET_CELLS:
            raise ValueError(
                f"sheet {quoted(name)} spans {height:,} rows and {width:,} columns, and the limit is "
                f"{MAX_SHEET_CELLS:,} cells: clear any far-off cells, or save it as CSV"
            )
        self.values: list[list[Any]] = sheet.to_python(skip_empty_area=False, empty_as_none=True)
        # A merged cell belongs to each of its rows that has a cell of its own.
        for (top, left), (bottom, _) in sheet.merged_cell_ranges if self._knows_merges else ():
            for row in self.values[top + 1 : bottom + 1] if left < width else ():
                if row.count(None) < width:
                    row[left] = self.values[top][left]

    def rows(self, count: int | None) -> Rows:
        """Return up to `count` opening rows as tidy text."""
        return [[_as_text(cell) for cell in row] for row in self.values[:count]]

    def body(self, start: int, width: int, mark: str | None, text: list, gaps: list) -> pd.DataFrame:
        """Return every row after the first `start`, with each cell as it is stored."""
        return pd.DataFrame(self.values[start:], columns=range(width))


def open_table(
    path: str | PathLike[str],
    sheet: str | int | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
) -> TextFile | Workbook:
    """Open a file as what its contents show it to be."""
    if not isinstance(path, str | PathLike):
        raise ValueError(f"path must be the name of a file, not {path!r:.60}")
    file = Path(path).expanduser()
    if not file.is_file():
        raise ValueError(f"{file} is not a regular file" if file.exists() else f"there is no file {file}")
    if (size := file.stat().st_size) > MAX_BYTES:
        raise ValueError(f"the file has {size / 1e6:,.0f} MB, and the limit is {MAX_BYTES / 1e6:,.0f} MB")
    with file.open("rb") as opened:
        if (start := opened.read(100)).startswith(_WORKBOOK_SIGNATURES):
            return Workbook(file, sheet, is_ods=b"opendocument" in start)
    if sheet not in (None, ""):
        raise ValueError(f"sheet applies to workbooks, and {file.name} is not one")
    return TextFile(file, delimiter, encoding)


def _as_text(cell: object) -> str:
    return Stored(tidy(cell)) if isinstance(cell, float) else "" if cell is None else tidy(cell)


def _open_quote(row: int) -> ValueError:
    return ValueError(f'row {row} opens a quotation mark (") that it does not close')


def _explained(message: str, unseen: int) -> ValueError:
    """Reword an error of pandas, which did not see so many rows at the top of the file."""
    if found := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", message):
        return uneven_row(unseen + int(found[2]), int(found[3]), int(found[1]))
    if found := re.search(r"inside string starting at row (\d+)", message):
        return _open_quote(unseen + int(found[1]) + 1)
    return ValueError(f"the rows cannot be split into cells ({message.strip()}): set `delimiter`")


def _check_unpacked_size(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(part.file_size for part in archive.infolist())
        if size > MAX_UNPACKED_BYTES:
            raise ValueError(
                f"the workbook unpacks to {size / 1e6:,.0f} MB, and the limit is "
                f"{MAX_UNPACKED_BYTES / 1e6:,.0f} MB: save the sheet as CSV"
            )


def _scan(path: Path) -> tuple[int, bytes]:
    """Return the number of line ends that another line follows, and the first block that is not ASCII."""
    lines, sample, block, end = 0, b"", b"", b"\n"
    with path.open("rb") as file:
        for block in iter(lambda: file.read(_BLOCK), b""):
            end = b"\n" if b"\n" in block else b"\r"
            lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(end)))
            if not sample and (not block.isascii() or b"\0" in block):
                sample = block + file.peek(4)[:4]
    return (lines - 1 if block.endswith(end) else lines), sample


def _encoding(sample: bytes) -> str:
    import chardet  # only those who read a text file need it

    found = chardet.detect(sample, max_bytes=2 * _BLOCK, include_encodings=_ENCODINGS, compat_names=False)
    if not found["encoding"]:
        raise ValueError("this is not a CSV, TSV or xlsx file. If it is text, set `encoding`")
    return found["encoding"]


def _delimiter(head: str) -> str:
    """Return the mark that most lines have equally many of, which rules out that of titles and remarks."""
    if declared := re.match(r'"?sep=(.)"?\n', head):
        return declared[1]
    unquoted = re.sub(r'(?<![^\s,;|])"(?:[^"]|"")*+"', "a", head[:500_000])
    opening = unquoted.split("\n", HEAD_ROWS)[:HEAD_ROWS]
    lines = [_without_numbers(line[:2000]) for line in opening if line.strip()]
    counts = {mark: Counter(line.count(mark) for line in lines if mark in line) for mark in ",;\t|"}
    votes = {mark: max(count.values(), default=0) for mark, count in counts.items()}
    best = [mark for mark in votes if votes[mark] == max(votes.values()) > 0]
    # Spaces separate the cells if most lines have them beside a number. Beside tabs, only runs of them count.
    common = {mark for mark in counts if 2 * counts[mark].total() > len(lines)}
    spaced_numbers = re.compile(r"[\d.]  +-?[\d.]" if common else r"\S +-?\.?\d|\d +\S")
    if common <= {"\t"} and 2 * sum(bool(spaced_numbers.search(line)) for line in lines) > len(lines):
        return " "
    if len(best) > 1:
        raise ValueError(f"the cells could be separated by {' or '.join(map(repr, best))}: set `delimiter`")
    return best[0] if best else ","


def _without_numbers(line: str) -> str:
    """Hide the commas of numbers that stand between other delimiters, as in 1,5;2,5."""
    parts = re.split(r"([;\t|])", line)
    found = [len(parts) > 1 and cells.number(tidy(part)) for part in parts]
    return "".join("0" if cell and cell.marks else part for part, cell in zip(parts, found, strict=True))
