"""The exact risk of any rule, against integration over z and c, closed forms and simulation."""

import math

import numpy as np
import pytest
from scipy import integrate, optimize, special

import grrnb
from grrnb.theory import rule_risk
from grrnb.theory.rules import HK, RULE_NAMES

# 1 − h from |t|, written again for single numbers, and where it breaks.
SHRINKAGES = {
    "hemmerle": (lambda t: 1 if t < 2 else 1 / (t * t * (0.5 + math.sqrt(0.25 - 1 / (t * t)))), 2),
    "almost_unbiased": (lambda t: (1 + t * t) ** -2, 1),
    "garrote": (lambda t: 1 / max(t * t, 1), 1),
    "soft": (lambda t: 1 / max(t, 1), 1),
}
THETAS = np.r_[0, np.geomspace(1e-6, 1e6, 150)]


def integral(function, low, high, points):
    inside = [point for point in points if low < point < high]
    found = integrate.quad(
        function, low, high, points=inside, epsabs=1e-13, epsrel=1e-13, limit=200, full_output=1
    )
    return found[0]


def by_definition(theta, nu, name):
    """Relative bias and efficiency from their definitions, as integrals over z − τ and s = √c."""
    shrinkage, cut = SHRINKAGES[name]
    tau = math.sqrt(2 * theta)

    def mean(loss):
        def given(s):
            def term(noise):
                z = tau + noise
                return loss(noise, z * shrinkage(abs(z) / s)) * math.exp(-noise * noise / 2)

            return integral(term, -10, 10, [-tau - cut * s, -tau, cut * s - tau]) / math.sqrt(2 * math.pi)

        def chi(s):
            return math.exp((nu - 1) * math.log(s) + nu * (1 - s * s) / 2)

        if nu == math.inf:
            return given(1)
        ends = max(0, 1 - 9 / math.sqrt(nu)), 1 + 9 / math.sqrt(nu)
        return integral(lambda s: given(s) * chi(s), *ends, [1]) / integral(chi, *ends, [1])

    return -mean(lambda _, pull: pull / tau), 100 * mean(lambda noise, pull: (noise - pull) ** 2)


def assert_same(found, wanted, tolerance=1e-11):
    assert found.relative_bias == pytest.approx(wanted[0], rel=0, abs=tolerance)
    assert found.efficiency == pytest.approx(wanted[1], rel=tolerance, abs=0)


def pair(risk):
    return risk.relative_bias, risk.efficiency


@pytest.mark.parametrize("name", SHRINKAGES)
@pytest.mark.parametrize(
    ("theta", "nu"), [(0.01, 3), (7, 1), (45, 60), (1e6, 2.5), (2, math.inf), (1e12, math.inf)]
)
def test_agrees_with_the_definition(name, theta, nu):
    assert_same(grrnb.risk(theta, nu, name), by_definition(theta, nu, name))


@pytest.mark.parametrize("nu", [1, 1.5, 10, 1e5, math.inf])
def test_the_general_route_agrees_with_the_papers_theorem(nu):
    thetas = np.r_[0, 1e-300, np.arange(1, 200, 0.7), np.geomspace(1e-6, 1e12, 300)]
    found = rule_risk.bias_and_efficiency(thetas, np.full_like(thetas, nu), HK)
    assert_same(grrnb.risk(thetas, nu), found, 1e-13)


@pytest.mark.parametrize("nu", [1, 4.5, 200])
@pytest.mark.parametrize("level", [1e-3, 0.05, 0.9])
def test_pretest_is_two_noncentral_f_probabilities(nu, level):
    thetas, rule = np.geomspace(1e-3, 300, 40), grrnb.rule("pretest", level=level)
    j = np.arange(800)[:, None]
    poisson = np.exp(j * np.log(thetas) - thetas - special.gammaln(j + 1))
    share = nu / (nu + rule.jumps(nu)[0])
    three, five = (special.betaincc(nu / 2, d / 2 + j[:, 0], share) @ poisson for d in (3, 5))
    wanted = 100 * (1 - three + 2 * thetas * (2 * three - five))
    assert_same(grrnb.risk(thetas, nu, rule), (-three, wanted), 1e-10)


@pytest.mark.parametrize("name", RULE_NAMES)
def test_agrees_with_simulation(name):
    exact, drawn = grrnb.risk(1.5, 4, name), grrnb.simulate(1.5, 4, name, draws=200_000, seed=3)
    assert abs(exact.efficiency - drawn.efficiency) <= 4 * drawn.efficiency_se
    assert abs(exact.relative_bias - drawn.relative_bias) <= 4 * drawn.relative_bias_se


@pytest.mark.parametrize("h", [0, 1e-6, 0.5, 1, -2])
def test_a_fixed_factor_has_its_textbook_risk(h):
    wanted = np.full_like(THETAS, h - 1), 100 * (h * h + 2 * THETAS * (1 - h) ** 2)
    found = grrnb.risk(THETAS[1:], 3, lambda F: h + 0 * F)
    assert_same(found, [part[1:] for part in wanted])


def window_risk(thetas, low, high):
    """The rule that drops b when F is between `low` and `high`, at ν = ∞, from normal partial moments."""
    tau, bias, excess = np.sqrt(2 * thetas), 0, 0
    for a, b in ((math.sqrt(low), math.sqrt(high)), (-math.sqrt(high), -math.sqrt(low))):
        for x, sign in ((a - tau, -1), (b - tau, 1)):
            below, bell = special.ndtr(x), np.exp(-x * x / 2) / math.sqrt(2 * math.pi)
            bias -= sign * (below - bell / tau)
            excess += sign * ((2 * thetas - 1) * below + x * bell)
    return bias, 100 * (1 + excess)


@pytest.mark.parametrize("seed", range(8))
def test_undeclared_jumps_and_narrow_spikes_are_found(seed):
    rng = np.random.default_rng(seed)
    low = 10 ** rng.uniform(-2, 4)
    high = low * (1 + [0.001, 0.03, 2][seed % 3])
    thetas = np.geomspace(1e-3, 1e6, 1500)
    found = grrnb.risk(thetas, math.inf, lambda F: (low > F) | (high < F))
    assert_same(found, window_risk(thetas, low, high), 1e-10)


def test_a_declared_spike_may_be_of_any_width():
    rule = grrnb.rule(lambda F: (F < 3) | (F > 3.00001), jumps=[3, 3.00001])
    assert_same(grrnb.risk(THETAS[50:], math.inf, rule), window_risk(THETAS[50:], 3, 3.00001))


@pytest.mark.parametrize("width", [3e-4, 3e-3, 3e-2])
def test_a_narrow_smooth_dip_is_found(width):
    def dip(F):
        return 1 - np.exp(-((np.log(F / 2.3) / width) ** 2))

    declared = grrnb.rule(dip, jumps=2.3 * np.exp(width * np.arange(-7, 8)))
    assert_same(grrnb.risk(THETAS, 6, dip), pair(grrnb.risk(THETAS, 6, declared)))


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("garrote", lambda F: max(0, 1 - 1 / F)),
        ("soft", lambda F: 1 - 1 / math.sqrt(F) if F > 1 else 0),
        ("hemmerle", lambda F: np.where(F >= 4, 0.5 + np.sqrt(0.25 - 1 / F), 0)),
        ("hemmerle", grrnb.rule(lambda F: np.nan_to_num(0.5 + np.sqrt(0.25 - 1 / F)), jumps=[3.99, 7])),
    ],
)
@pytest.mark.parametrize("nu", [1, 12])
def test_a_users_function_matches_the_built_in_rule(name, function, nu):
    assert_same(grrnb.risk(THETAS, nu, function), pair(grrnb.risk(THETAS, nu, name)))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda F: 0.5 + np.sqrt(0.25 - 1 / F), "gives nan at F"),
        (lambda F: np.where(abs(F - 3) < 0.002, np.nan, 1), "gives nan at F"),
        (lambda F: 1 - 1 / F, "from -1e.06 to 1e.06"),
        (lambda F: math.sqrt(F - 4), "fails at F"),
        (lambda F, nu: F / nu, "function of F alone"),
        (lambda F: F / F.max(), "different values at the same F"),
        (lambda F: np.ma.sqrt(1 - 1 / F), "one real number"),
        (lambda F: F * 1j, "one real number"),
        (lambda F: None, "one real number"),
        (lambda F: (F, F), "one real number"),
        (lambda F: np.sin(1e4 * F), "too often"),
        (lambda F: (F / (1 + F)).astype(np.float32), "rounding noise"),
    ],
)
def test_a_function_that_cannot_be_integrated_is_refused(function, message):
    with pytest.raises(ValueError, match=message):
        grrnb.risk(1, 10, function)


@pytest.mark.parametrize("name", RULE_NAMES)
def test_a_point_does_not_depend_on_its_company(name):
    rng = np.random.default_rng(7)
    thetas, nus = 10 ** rng.uniform(-3, 9, 9000), rng.choice([1, 8.5, math.inf], 9000, p=[0.02, 0.96, 0.02])
    together = grrnb.risk(thetas, nus, name)
    assert ((together.relative_bias <= 0) & (together.relative_bias >= -1) & (together.efficiency > 0)).all()
    for at in [*np.unique(nus, return_index=True)[1], *rng.integers(9000, size=8)]:
        assert_same(grrnb.risk(thetas[at], nus[at], name), [part[at] for part in pair(together)])


def test_too_many_values_of_nu_are_refused():
    with pytest.raises(ValueError, match="at most 10,000 different"):
        grrnb.risk(1, np.arange(1, 10_002), "soft")


@pytest.mark.parametrize("threshold", [1e-3, 30, 1e3])
def test_extreme_thresholds_match_normal_partial_moments(threshold):
    thetas = np.r_[THETAS[60:], (threshold + np.linspace(0, 9, 200)) ** 2 / 2, 1e12]
    found = grrnb.risk(thetas, math.inf, lambda F: threshold**2 < F)
    assert_same(found, window_risk(thetas, 0, threshold**2), 1e-10)


@pytest.mark.parametrize("cut", [30, 1400, 40_000])
@pytest.mark.parametrize("distance", [-2, 0.5, 5, 7])
def test_one_point_finds_a_jump_in_its_own_narrow_law(cut, distance):
    theta = np.array([(cut + distance) ** 2 / 2])
    assert_same(grrnb.risk(theta, math.inf, lambda F: cut**2 < F), window_risk(theta, 0, cut**2), 1e-10)


def test_a_spike_is_found_when_the_law_is_narrower_than_the_probes():
    theta, low = np.array([(2**18 - 3) ** 2 / 2]), 2.0**36
    found = grrnb.risk(theta, math.inf, lambda F: (low > F) | (1.002 * low < F))
    assert_same(found, window_risk(theta, low, 1.002 * low), 1e-10)


def test_an_empty_grid_gives_an_empty_result():
    assert grrnb.risk([], 3, "soft").efficiency.shape == (0,)


@pytest.mark.parametrize("rule", ["hk", "hemmerle", "garrote", "pretest", grrnb.rule("hk", weight=1e4)])
@pytest.mark.parametrize("nu", [1, 17, math.inf])
def test_landmarks_agree_with_scipys_solvers(rule, nu):
    def excess(theta):
        return grrnb.risk(theta, nu, rule).efficiency - 100

    assert grrnb.break_even(nu, rule) == pytest.approx(optimize.brentq(excess, 0, 3, xtol=1e-14), rel=1e-10)
    worst = grrnb.worst_case(nu, rule)
    found = optimize.minimize_scalar(
        lambda x: -excess(math.exp(x)), bounds=(0, math.log(3 * worst.theta)), options={"xatol": 1e-8}
    )
    assert worst.efficiency == pytest.approx(100 - found.fun, rel=1e-11)
    assert worst.theta == pytest.approx(math.exp(found.x), rel=1e-6)


def test_landmarks_of_curves_with_no_peak():
    assert grrnb.break_even(5, "ols") == 0
    assert repr(grrnb.worst_case(5, "ols")) == "efficiency 100 at theta = 0"
    soft = grrnb.worst_case(5, grrnb.rule("soft", threshold=2))
    assert (soft.theta, soft.efficiency) == (math.inf, pytest.approx(500, rel=1e-10))
    assert grrnb.break_even(5, lambda F: 0.5 + 0 * F) == pytest.approx(1.5, rel=1e-10)
    assert "still rising" in repr(grrnb.worst_case(5, lambda F: 0.5 + 0 * F))


def test_the_worst_case_can_be_a_narrow_peak_far_out():
    worst = grrnb.worst_case(math.inf, lambda F: (F < 1e6) | (F > 1.002e6))
    wanted = window_risk(np.linspace(5e5, 5.01e5, 10_001), 1e6, 1.002e6)[1].max()
    assert worst.efficiency == pytest.approx(wanted, rel=1e-8)
