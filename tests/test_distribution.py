"""The law of the estimate, against mpmath, the paper's theorem and simulation."""

import math
import pickle

import mpmath
import numpy as np
import pytest
from scipy import integrate, special, stats

import grrnb

rng = np.random.default_rng(11)
POINTS = [(0, 1), (1e6, 1), (0.5, math.inf), (1e-8, 1e12)]
POINTS += zip(10 ** rng.uniform(-3, 4, 12), 10 ** rng.uniform(0, 2.5, 12), strict=True)


def beyond(theta, nu, x, density=False):
    """What P(X ≤ x) adds to Φ(x − τ), or the density, by conditioning on z where the package takes c."""
    tau, x, half = mpmath.sqrt(2 * mpmath.mpf(theta)), mpmath.mpf(x), mpmath.mpf(nu) / 2
    side = mpmath.sign(x)

    def term(root):  # |z − x| = root², which smooths the end of the range
        z = x + side * root**2
        y = half * z * z * root**2 / abs(x)
        if density:
            given = half * abs(z) ** 3 / x**2 * y ** (half - 1) * mpmath.exp(-y) / mpmath.gamma(half)
        else:
            given = side * mpmath.gammainc(half, y, regularized=True)
        return 2 * root * mpmath.npdf(z - tau) * given * mpmath.exp(min((x - tau) ** 2 / 2, 130))

    cuts = [*(0.25 / 1.3 ** np.arange(24, 0, -1)), *np.arange(0.25, 6, 0.125)]
    found = mpmath.quad(term, [0, *cuts], method="gauss-legendre", maxdegree=4)
    return found / mpmath.exp(min((x - tau) ** 2 / 2, 130)), mpmath.ncdf(x - tau), mpmath.ncdf(tau - x)


@pytest.mark.parametrize(
    ("theta", "nu", "x"),
    [
        (0, 1, 1e-9),
        (0.5, 1, -0.3),
        (2, 10, 1.1),
        (2, 3, 12),
        (8, 6, -5),
        (200, 1, 3),
        (1e6, 2, 1413),
        (3, 40, 0.01),
    ],
)
def test_values_and_far_tails_agree_with_mpmath(theta, nu, x):
    law = grrnb.distribution(theta, nu)
    with mpmath.workdps(25):
        extra, below, above = beyond(theta, nu, x)
        wanted = below + extra, above - extra, beyond(theta, nu, x, density=True)[0]
    assert [law.cdf(x), law.sf(x), law.pdf(x)] == pytest.approx(list(map(float, wanted)), rel=1e-11, abs=0)


def test_a_known_variance_leaves_a_transformed_normal():
    z = np.linspace(-6, 9, 40)
    assert grrnb.distribution(2, math.inf).cdf(z**3 / (z * z + 1)) == pytest.approx(
        special.ndtr(z - 2), rel=1e-12
    )


@pytest.mark.parametrize(("theta", "nu"), POINTS)
def test_the_distribution_function_rises_from_0_to_1_and_inverts(theta, nu):
    law = grrnb.distribution(theta, nu)
    q = np.r_[0, 1e-300, 1e-12, np.linspace(0.001, 0.999, 60), 1 - 2.0**-40, 1]
    x = law.ppf(q)
    assert (np.diff(x) > 0).all() and (x[0], x[-1]) == (-math.inf, math.inf)
    assert law.cdf(x) == pytest.approx(q, rel=1e-10, abs=0)
    assert law.sf(x) == pytest.approx(1 - q, rel=1e-10, abs=0)
    assert law.cdf(0) == pytest.approx(special.ndtr(-law.tau), rel=1e-12)
    assert law.ppf(law.cdf(0)) == pytest.approx(0, abs=1e-20) or law.cdf(0) == 0


@pytest.mark.parametrize(("theta", "nu"), POINTS)
def test_the_first_moments_are_the_papers(theta, nu):
    law = grrnb.distribution(theta, nu)
    wanted = [1, law.mean(), law.std() ** 2 + law.mean() ** 2]
    assert [law.moment(m) for m in range(3)] == pytest.approx(wanted, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("theta", "nu", "order"), [(0, 1, 4), (0.3, 1, 3), (2, 10, 7), (5, 2.5, 40), (1, 5, 150)]
)
def test_higher_moments_integrate_the_density(theta, nu, order):
    law = grrnb.distribution(theta, nu)
    x = np.linspace(-30, 30, 6000)
    if order < 10:  # in the cube root, which smooths the pole
        wanted = integrate.quad(
            lambda u: 3 * u ** (3 * order + 2) * law.pdf(u**3), -3, 3, points=[0], epsrel=1e-12
        )[0]
    else:
        wanted = integrate.trapezoid(x**order * law.pdf(x), x)
    assert law.moment(order) == pytest.approx(wanted, rel=1e-11)


def coverage_given_the_t_statistic(theta, nu, level):
    """Given T = z/s, the interval covers for s between two bounds."""
    tau, t = math.sqrt(2 * theta), special.stdtrit(nu, (1 + level) / 2)
    constant = math.log(2 / math.sqrt(2 * math.pi)) + nu / 2 * math.log(nu / 2) - math.lgamma(nu / 2)
    nodes, weights = np.polynomial.legendre.leggauss(100)

    def given(T):
        peak, spread = tau * T / (T * T + nu), (10 + math.sqrt(nu)) / math.sqrt(T * T + nu)
        low = max(tau * (1 + T**-2) / (T + t), peak - spread)
        high = min(tau * (1 + T**-2) / (T - t) if t < T else math.inf, peak + spread)
        if high <= low:
            return 0
        s = (high + low + (high - low) * nodes) / 2
        return (
            (high - low)
            / 2
            * weights
            @ np.exp(constant + nu * (np.log(s) - s * s / 2) - (T * s - tau) ** 2 / 2)
        )

    halves = t / 2.0 ** np.arange(1, 16)
    cuts = np.unique([-t, *(halves - t), *-halves, 0, *halves, t, *(t + 8 * halves), math.inf])
    return sum(
        integrate.quad(given, a, b, epsabs=1e-13, epsrel=1e-13)[0]
        for a, b in zip(cuts, cuts[1:], strict=False)
    )


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999])
@pytest.mark.parametrize(("theta", "nu"), [(1e-4, 1), (0.002, 50), (0.04, 30), (0.5, 10), (2, 1), (30, 2.5)])
def test_coverage_agrees_with_conditioning_on_the_t_statistic(theta, nu, level):
    wanted = coverage_given_the_t_statistic(theta, nu, level)
    assert grrnb.distribution(theta, nu).coverage(level) == pytest.approx(wanted, abs=1e-11)


@pytest.mark.parametrize(("theta", "nu"), [(0, 4), (0.01, math.inf), (0.5, 10), (3, math.inf), (1e6, 1)])
def test_draws_and_coverage_agree_with_simulation(theta, nu):
    law, draws, generator = grrnb.distribution(theta, nu), 200_000, np.random.default_rng(5)
    q = np.array([0.01, 0.3, 0.5, 0.9])
    assert (law.rvs((draws, 1), generator) <= law.ppf(q)).mean(axis=0) == pytest.approx(q, abs=2 / draws**0.5)
    z = generator.normal(law.tau, 1, draws)
    c = 1 if nu == math.inf else generator.chisquare(nu, draws) / nu
    h = z * z / (z * z + c)
    covered = abs(z * h - law.tau) <= special.stdtrit(min(nu, 1e9), 0.975) * h * np.sqrt(c)
    assert law.coverage() == pytest.approx(covered.mean(), abs=2 / draws**0.5)


@pytest.mark.parametrize(("theta", "nu"), [(0, 1), (0.3, 2), (2, 10), (9, math.inf)])
def test_it_answers_as_a_scipy_distribution_does(theta, nu):
    law = pickle.loads(pickle.dumps(grrnb.distribution(theta, nu)))
    assert law.cdf([*law.interval(0.9), law.median()]) == pytest.approx([0.05, 0.95, 0.5], rel=1e-10)
    assert law.sf(law.isf([1e-200, 0.3])) == pytest.approx([1e-200, 0.3], rel=1e-10, abs=0)
    assert law.logpdf(0.7) == pytest.approx(math.log(law.pdf(0.7)))
    m1, m2, m3, m4 = (law.moment(order) for order in (1, 2, 3, 4))
    variance = m2 - m1**2
    third, fourth = m3 - 3 * m1 * m2 + 2 * m1**3, m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4
    wanted = m1, variance, third / variance**1.5, fourth / variance**2 - 3
    assert law.stats("mvsk") == pytest.approx(wanted, abs=1e-10)
    assert law.stats() == pytest.approx(wanted[:2])
    assert stats.kstest(law.rvs(2000, np.random.RandomState(1)), law.cdf).pvalue > 0.01


def test_a_strong_signal_is_normal_in_shape():
    assert grrnb.distribution(1e10, 3).stats("sk") == pytest.approx([0, 0], abs=1e-8)


def test_shapes_ends_and_seeds():
    law = grrnb.distribution(1, 10)
    assert law.pdf([-math.inf, -1e300, 0, math.inf]).tolist() == [0, 0, math.inf, 0]
    for method in (law.pdf, law.cdf, law.sf, law.ppf):
        assert type(method(0.3)) is float
        assert method(np.full((2, 3), 0.3)).shape == (2, 3) and method([]).shape == (0,)
    assert type(law.rvs()) is float
    assert law.rvs(3, 1).tolist() == law.rvs(3, 1).tolist() != law.rvs(3, 2).tolist()
    law.random_state = 4
    assert law().rvs(3).tolist() == law.rvs(3, np.random.RandomState(4)).tolist()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda law: grrnb.distribution(-1, 10), "theta must"),
        (lambda law: grrnb.distribution(1, [5, 10]), "nu must be one number"),
        (lambda law: law.cdf(math.nan), "x must"),
        (lambda law: law.ppf(1.5), "q must"),
        (lambda law: law.ppf(5e-324), "q, unless it is 0, must"),
        (lambda law: law.moment(0.5), "order must"),
        (lambda law: law.moment(1000), "passes 1e308"),
        (lambda law: law.coverage(95), "level must"),
        (lambda law: law.rvs((10**6, 10**6)), "size must"),
        (lambda law: law.rvs(1, -1), "random_state must"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(grrnb.distribution(1, 10))
