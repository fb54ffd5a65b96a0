import numpy as np
import pandas as pd
import pytest

import grrnb
from grrnb.paper import NUS, THETAS, audit


@pytest.fixture(scope="module")
def cells():
    return grrnb.audit()


def test_every_cell_has_a_verdict_and_every_error_a_cause(cells):
    assert len(cells.drop_duplicates(["table", "source", "theta", "nu"])) == len(cells) == 396
    assert (set(cells.theta), set(cells.nu)) == (set(THETAS), set(NUS))
    assert ((cells.verdict == "correct") == (cells.cause == "")).all()
    assert "unknown" not in set(cells.cause)


def test_exact_values_are_the_converged_series(cells):
    for (quantity, _), rows in cells.groupby(["quantity", "source"]):
        np.testing.assert_allclose(
            rows.exact, getattr(grrnb.series(rows.theta, rows.nu), quantity), rtol=1e-9
        )


def test_the_cut_off_explains_all_but_two_of_the_papers_own_cells(cells):
    own = cells.query("source == 'E0'")
    assert (own.verdict == "correct").sum() == 16
    slips = own[own.cause.str.contains("left")]
    assert slips[["table", "theta", "nu"]].to_numpy().tolist() == [["2.2", 1, 2], ["2.3", 1, 2]]
    assert not own.cause.str.startswith("likely").any()


def test_no_cause_in_the_quoted_rows_is_claimed_as_certain(cells):
    errors = cells.query("source == 'E1' and verdict != 'correct'")
    assert len(errors) == 198 - 114
    assert errors.cause.str.startswith("likely").all()
    assert errors[errors.cause.str.contains("misprint")].printed.tolist() == ["28.85"]


def test_verdicts_follow_the_numbers(monkeypatch):
    changed = grrnb.printed_tables()
    changed.loc[0, ["printed", "value"]] = "-0.2", -0.2
    monkeypatch.setattr(audit, "printed_tables", lambda: changed)
    monkeypatch.setattr(audit, "_audited", audit._audited.__wrapped__)
    assert grrnb.audit().loc[0, ["verdict", "cause"]].tolist() == ["wrong", "unknown"]


@pytest.mark.parametrize("seed", range(12))
def test_a_faulty_table_is_repeatable_and_visibly_wrong(seed):
    faulty = grrnb.faulty_table(seed)
    pd.testing.assert_frame_equal(faulty, grrnb.faulty_table(seed))
    assert abs(faulty.efficiency - grrnb.risk(faulty.theta, faulty.nu).efficiency).max() > 1


def test_changing_one_audit_leaves_the_next_alone():
    first = grrnb.audit()
    first.loc[0, "exact"] = 7
    assert grrnb.audit().loc[0, "exact"] < 0
