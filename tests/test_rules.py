"""The rules themselves: their formulas, limits, constants and refusals."""

import math

import mpmath
import numpy as np
import pytest

import grrnb
from grrnb.theory.rules import HK, RULE_NAMES, critical_f

F = np.geomspace(1e-3, 1e3, 50)


def test_hemmerle_is_the_limit_of_iterating_the_papers_rule():
    h = np.ones_like(F)
    for _ in range(3000):
        h = h * h * F / (h * h * F + 2.5)
    assert grrnb.rule("hemmerle", weight=2.5).factor(F, 7) == pytest.approx(h, abs=1e-12)


@pytest.mark.parametrize(
    ("name", "constants", "formula"),
    [
        ("hk", {"weight": 3}, F / (F + 3)),
        ("almost_unbiased", {"weight": 3}, 1 - (3 / (3 + F)) ** 2),
        ("garrote", {"threshold": 3}, np.maximum(0, 1 - 9 / F)),
        ("soft", {"threshold": 3}, np.maximum(0, 1 - 3 / np.sqrt(F))),
        ("pretest", {"level": 0.5}, 1.0 * (F > 1)),  # the Cauchy law's quartile
    ],
)
def test_constants_enter_as_documented(name, constants, formula):
    rule = grrnb.rule(name, **constants)
    assert rule.factor(F, 1) == pytest.approx(formula, abs=1e-15)
    assert rule.shrinkage(F, 1) == pytest.approx(1 - formula, abs=1e-15)
    assert rule.name.startswith(f"{name}({next(iter(constants))}=")


@pytest.mark.parametrize("rule", [*RULE_NAMES[1:], lambda F: F / (1 + F), lambda F: max(0, 1 - 1 / F)])
def test_limits_at_zero_and_infinity(rule):
    assert grrnb.rule(rule).factor([0, np.inf], 5).tolist() == [0, 1]
    assert grrnb.rule(rule).shrinkage([0, np.inf], 5).tolist() == [1, 0]


def test_shrinkage_keeps_its_digits_where_the_factor_rounds_to_one():
    wanted = {"hk": 1e-20, "hemmerle": 1e-20, "almost_unbiased": 1e-40, "garrote": 1e-20, "soft": 1e-10}
    for name, value in wanted.items():
        assert grrnb.rule(name).shrinkage(1e20, 5) == pytest.approx(value, rel=1e-14, abs=0)


@pytest.mark.parametrize("nu", [1, 2.5, 30, 1e4])
@pytest.mark.parametrize("level", [1e-6, 0.05, 0.999])
def test_critical_value_has_its_level(nu, level):
    with mpmath.workdps(40):
        f = mpmath.mpf(critical_f(level, nu))
        assert abs(mpmath.betainc(0.5, nu / 2, f / (f + nu), 1, regularized=True) / level - 1) < 1e-12


def test_rules_compare_by_value_and_pass_through():
    assert grrnb.rule("hk") == grrnb.rule("hk", weight=1) == HK != grrnb.rule("hk", weight=2)
    assert grrnb.rule(HK) is HK
    assert repr(grrnb.rule(lambda F: F > 1)) == "rule custom"


def test_a_function_cannot_change_the_callers_array():
    def in_place(F):
        F /= 1 + F
        return F

    given = F.copy()
    assert grrnb.rule(in_place).factor(given, 5) == pytest.approx(F / (1 + F))
    assert (given == F).all()


@pytest.mark.parametrize(
    ("rule", "options", "message"),
    [
        ("lasso", {}, "rule must be one of ols, hk"),
        (0.5, {}, "rule must be one of"),
        (["hk"], {}, "rule must be one of"),
        ("hk", {"level": 0.1}, "takes weight, not level"),
        ("ols", {"weight": 1}, "takes no constant"),
        ("pretest", {"level": 5}, "level must be a number from"),
        ("soft", {"threshold": math.nan}, "threshold must be"),
        ("soft", {"jumps": [1]}, "jumps can be set only"),
        (HK, {"weight": 2}, "weight can be set only"),
        (abs, {"weight": 2}, "weight can be set only"),
        (abs, {"jumps": [-1]}, "jumps must be"),
        (abs, {"jumps": range(201)}, "at most 200"),
    ],
)
def test_bad_arguments_are_named(rule, options, message):
    with pytest.raises(ValueError, match=message):
        grrnb.rule(rule, **options)
