"""Class lists as teachers have them, and the handouts and keys made from them. All names are invented."""

import random
import re
import zipfile

import nbformat
import numpy as np
import pandas as pd
import pytest
from small_book import ROOT, edit, grrnb, prose, snapshot, write_book

from grrnb import book, faulty_table
from grrnb.book.class_list import assignments, read_class
from grrnb.book.sources import find_book

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz 2 (907),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,20.00,(read only)
"Ruiz, Inés",71,S-1,ines@example.org,Regression,17.25,86.25
"Park, Min",72,S-2,min@example.org,Regression,,
"""
MOODLE = """First name,Surname,ID number,Institution,Email address,Quiz: Week 1 (Real),Course total (Real)
Inés,Ruiz,,,ines@example.org,17.25,86.25
Min,Park,72,,min@example.org,-,-
"""
BLACKBOARD = """"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Availability"\t"Total [Pts: 20] |55"
"Ruiz"\t"Inés"\t"ines@example.org"\t""\t"Yes"\t"86.25"
"Park"\t"Min"\t"mp4"\t"72"\t"Yes"\t""
"""


@pytest.fixture
def folder(tmp_path):
    return write_book(tmp_path)


@pytest.fixture
def read(folder):
    def students(text, encoding="utf-8"):
        (folder / "class.csv").write_text(text, encoding=encoding)
        return read_class(folder / "class.csv", find_book(folder).chapter("sums"))

    return students


@pytest.mark.parametrize(
    ("text", "encoding", "labels", "ignored"),
    [
        (CANVAS, "utf-8-sig", ["Ruiz, Inés 71", "Park, Min 72"], "Points Possible"),
        (MOODLE, "utf-8", ["Inés Ruiz", "Min Park 72"], "Course total"),
        (BLACKBOARD, "utf-16", ["Ruiz Inés", "Park Min 72"], "Availability"),
        ("Spring class\n\nNAME;Room\nInés;B\n\nMin;\n", "cp1252", ["Inés", "Min"], "Room"),
        ("Surname,Forename,Room\nLi,Ann,B\nLi,Bo,C\n", "utf-8", ["Li Ann", "Li Bo"], "Room"),
        ("Given name,Family name,Student Number,Room\nAnn,Li,007,B\n", "utf-8", ["Ann Li 007"], "Room"),
    ],
)
def test_an_export_gives_names_and_nothing_private(read, capsys, text, encoding, labels, ignored):
    assert [(one.label, one.values) for one in read(text, encoding)] == [(label, {}) for label in labels]
    assert ignored in capsys.readouterr().err


@pytest.mark.parametrize(
    "text", [CANVAS.replace("Current Score", "Theta"), "name,sead\nAda,\n", "name,df\nAda,3\n", "who\nAda\n"]
)
def test_a_column_that_may_be_a_misspelt_parameter_is_refused(read, text):
    with pytest.raises(ValueError, match="there is no parameter '(Theta|sead|df|who)'.* names with Name"):
        read(text)


@pytest.mark.parametrize(
    ("column", "cell", "value"),
    [
        ("nu", "2,5", "2.5"),
        ("thetas", "1,2,5", "1,2,5"),
        ("thetas", "[0,5]", "[0,5]"),
        ("label", "1,5", "1,5"),
    ],
)
def test_commas_between_semicolons(read, column, cell, value):
    assert read(f"name;{column}\nAda;{cell}\n")[0].values == {column: value}


@pytest.mark.parametrize(("column", "cell"), [("thetas", "0,5"), ("thetas", "0,5, 1,5"), ("nu", "1,500")])
@pytest.mark.parametrize("delimiter", [";", "\t"])
def test_a_comma_with_two_readings_is_refused(read, column, cell, delimiter):
    with pytest.raises(ValueError, match=f"{column} = {cell} may or may not be a decimal mark"):
        read(f"name{delimiter}{column}\nAda{delimiter}{cell}\n")


@pytest.mark.parametrize(
    "names", [["Student 1", "Student 2"], ["Ruiz, Inés", "Park, Min"], ["Min Park", "Li"]]
)
def test_a_list_of_one_column_keeps_each_name_whole(read, names):
    assert [one.label for one in read("\n".join(["Name", *names]))] == names


@pytest.mark.parametrize("row", ["Total,", "Class average,", "Mean:,", "Overall average,", "-----,--"])
def test_a_row_of_totals_gets_no_handout(read, capsys, row):
    assert [one.label for one in read(f"name,nu\nmedian,5\nAda Mean,\n{row}\n")] == ["median", "Ada Mean"]
    assert "ignored the row" in capsys.readouterr().err


def test_no_student_is_lost_or_confused_for_their_name(folder):
    (folder / "class.csv").write_text("Surname,Forename\nMean,Sok\nराम,\nरीमा,\n", encoding="utf-8")
    page = find_book(folder).chapter("sums")
    stems, _, values = zip(*assignments(folder / "class.csv", page, {}), strict=True)
    assert stems == ("Mean-Sok", "राम", "रीमा") and len({one["seed"] for one in values}) == 3


def test_an_archive_that_the_teacher_has_added_to_is_kept(folder):
    for _ in "written", "and replaced":
        book.run_each("words", [{"name": "Ada"}], out=folder / "out", source=folder)
    with zipfile.ZipFile(folder / "out/notebooks.zip", "a") as archive:
        archive.writestr("notebooks/marks.csv", "mine")
    with pytest.raises(ValueError, match="notebooks.zip exists and is not as grrnb wrote it"):
        book.run_each("words", [{"name": "Ada"}], out=folder / "out", source=folder)


@pytest.mark.parametrize("use", ["![A plot](plot.svg)", "```{code-cell}\nopen('plot.svg').read()\n```"])
def test_copies_never_share_a_file_that_they_write(folder, use):
    writes = "```{code-cell}\nopen('plot.svg', 'w').write(f'<svg id=\"{nu}\"/>')\n```\n"
    edit(folder / "pages/sums.md", "The end.", writes + use)
    with pytest.raises(ValueError, match="writes and then uses .*plot.svg"):
        book.run_each("sums", [{"nu": 2}, {"nu": 3}], out=folder / "out", source=folder)


def test_namesakes_can_be_told_apart(folder):
    sets = [{"Name": name, "E-mail": f"{i}@example.org"} for i, name in enumerate(["Li", "Ada", "Li"])]
    _, names, values = zip(*assignments(sets, find_book(folder).chapter("sums"), {}), strict=True)
    assert names == ("Li (no. 1 in the list)", "Ada", "Li (no. 3 in the list)")
    assert values[0] != values[2]


def test_a_seed_depends_on_the_student_and_the_class_seed_alone(read):
    def seeds(names, class_seed=1):
        return {one.label: one.seed(class_seed) for one in read("\n".join(["name", *names]))}

    generator = random.Random(5)
    names = ["".join(generator.choices("abcdefgh", k=9)) for _ in range(200)]
    everyone = seeds(names)
    assert len({*everyone.values()}) == 200
    assert seeds(generator.sample(names, 40)).items() <= everyone.items()
    assert not seeds(names, 2).items() & everyone.items()
    (married,), (single,) = read("name,id\nMin Park,72\n"), read("id,name\n72,Min Lee\n")
    assert married.seed(1) == single.seed(1)


def test_each_student_gets_a_copy_and_a_failure_loses_no_other(folder):
    rows = ["Name;nu;seed;mode", "Zoë;3;5;", "../<b>;4;6;", "zoë;;7;", "Bad;0;8;", "Worse;5;9;raise"]
    (folder / "class.csv").write_text("\n".join(rows), encoding="utf-8-sig")
    said = grrnb(folder, "run", "sums", "--each", "class.csv", "--student", "-p", "nu", "20", status=1)
    assert "2 of 5 sets failed" in said and "Bad: nu must be" in said and "told to fail" in said
    files = snapshot(folder / "sums-student")
    assert sorted(map(str, files)) == ["Zoë.ipynb", "b.ipynb", "index.html", "notebooks.zip", "zoë-3.ipynb"]
    assert not any(re.search(b"zeppelin|quagga", content) for content in files.values())
    assert "The total is 23," in prose(folder / "sums-student/zoë-3.ipynb")
    index = (folder / "sums-student/index.html").read_text(encoding="utf-8")
    assert "../&lt;b&gt;" in index and index.count("Failed") == 2 and index.count("<a href") == 3

    (folder / "one.yml").write_text("Zoë: {nu: 3, seed: 5}", encoding="utf-8")
    grrnb(folder, "run", "sums", "--each", "one.yml")
    key, handout = prose(folder / "sums/Zoë.ipynb"), prose(folder / "sums-student/Zoë.ipynb")
    assert "zeppelin" in key and re.search("The total is 6, .*", key)[0] in handout


def test_columns_may_be_capitalised(folder):
    (folder / "class.csv").write_text('Name,NU,Thetas\nAda,100,"0.5,3"\n')
    book.run_each("sums", folder / "class.csv", out=folder / "out", source=folder)
    assert "The total is 103.5," in prose(folder / "out/Ada.ipynb")
    with pytest.raises(ValueError, match="each parameter once"):
        book.run_each("sums", [{"nu": 2, "Nu": 3}], out=folder / "twice", source=folder)


def test_copies_with_the_same_numbers_are_never_silent(folder, capsys):
    def run(chapter, *sets):
        return book.run_each(chapter, sets, out=folder / chapter, source=folder).read_text(encoding="utf-8")

    with pytest.raises(ValueError, match="all 2 copies .* same numbers. Add a column that varies data"):
        run("words", {"name": "Ada"}, {"name": "Min"})
    assert "same numbers as Ada" in run("sums", {"name": "Ada", "nu": 3}, {"name": "Min", "nu": 3}, {"nu": 4})
    assert "1 of 3 copies repeat another" in capsys.readouterr().err
    run("sums", {"name": "Ada"}, {"name": "Min"})
    assert re.search("Only the seed differs.* nu or thetas", capsys.readouterr().err)


@pytest.mark.parametrize("student", [True, False])
def test_keys_and_handouts_never_share_a_folder(folder, student):
    out = folder / "out"
    book.run_each("sums", [{"name": "Ada"}], out=out, student=student, source=folder)
    for _ in ("with its index", "and without"):
        before = snapshot(out)
        with pytest.raises(ValueError, match="holds copies with"):
            book.run_each(
                "sums", [{"name": "Min"}], out=out, student=not student, format="html", source=folder
            )
        assert snapshot(out) == before
        (out / "index.html").unlink(missing_ok=True)


def test_one_key_does_not_join_handouts_that_only_their_index_names(folder):
    (folder / "out").mkdir()
    (folder / "out/index.html").write_text("<h1>Sums, without solutions</h1>")
    with pytest.raises(ValueError, match="holds copies without"):
        book.run("sums", out=folder / "out", source=folder)


def test_a_lab_handout_holds_only_the_numbers_and_its_key_the_answer(tmp_path):
    (tmp_path / "class.csv").write_text(CANVAS, encoding="utf-8")
    ines = read_class(tmp_path / "class.csv", find_book(ROOT).chapter("lab"))[0]
    book.run_each("lab", tmp_path / "class.csv", {"seed": 9}, tmp_path / "out", student=True, source=ROOT)
    keys = book.run_each("lab", tmp_path / "class.csv", {"seed": 9}, tmp_path / "keys", source=ROOT)

    secrets = rf"\b{ines.seed(9)}\b|faulty_table|example\.org|86\.25\b|Answer key"
    for name in "Ruiz-Inés-71.ipynb", "index.html":
        text = (tmp_path / "out" / name).read_text(encoding="utf-8")
        assert "Ruiz, Inés" in text and not re.search(secrets, text)
    with zipfile.ZipFile(tmp_path / "out/notebooks.zip") as archive:
        assert not any(b"def faulty_table" in archive.read(name) for name in archive.namelist())

    cells = nbformat.read(tmp_path / "out/Ruiz-Inés-71.ipynb", 4).cells
    names = {"pd": pd}
    exec(next(cell.source for cell in cells if cell.source.startswith("claimed =")), names)
    np.testing.assert_array_equal(names["claimed"], faulty_table(ines.seed(9)))

    key = prose(tmp_path / "keys/Ruiz-Inés-71.ipynb")
    assert "Answer key: Ruiz, Inés 71" in key
    cause = re.search(r"answer: (\w+ \w+ \w+)", keys.read_text(encoding="utf-8"))[1]
    assert f"In this table, {cause}" in key
