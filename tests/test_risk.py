import subprocess
import sys

import mpmath as mp
import numpy as np
import pytest

import grrnb


def from_pulls(theta, pull):
    """Bias and efficiency from pull(d, k) = E(1 − h(F_d))^k, with the cancellation left to mpmath."""
    first = 1 - pull(3, 1)
    squares = [1 - 2 * pull(d, 1) + pull(d, 2) for d in (3, 5)]
    efficiency = 100 * (squares[0] + 2 * theta * (squares[1] - 2 * first + 1))
    return float(first - 1), float(efficiency)


@mp.workdps(30)
def by_hypergeometric_mixture(theta, nu):
    """A non-central chi-square is a Poisson mixture of central ones, each giving a beta integral."""
    theta, nu = mp.mpf(theta), mp.mpf(nu)

    def pull(d, k):
        total = 0
        for i in range(int(theta + 9 * mp.sqrt(theta) + 15)):
            size = (nu + d) / 2 + i
            given_i = mp.rf(nu / 2, k) / mp.rf(size, k) * mp.hyp2f1(k, nu / 2 + k, size + k, 1 - 1 / nu)
            total += mp.exp(-theta) * theta**i / mp.factorial(i) * given_i / nu**k
        return total

    return from_pulls(theta, pull)


@mp.workdps(32)
def by_laplace_integral(theta, nu):
    """Adaptive integration of the raw moments, without Stein's lemma."""
    theta, nu = mp.mpf(theta), mp.mpf(nu)
    scale = 1 + theta

    def pull(d, k):
        def integrand(u):
            t = u / scale
            c = (
                mp.exp(-t)
                if mp.isinf(nu)
                else mp.rf(nu / 2, k) * (2 / nu) ** k * (1 + 2 * t / nu) ** (-nu / 2 - k)
            )
            return t ** (k - 1) * c * (1 + 2 * t) ** (-d / 2) * mp.exp(-2 * theta * t / (1 + 2 * t)) / scale

        return mp.quad(integrand, [0, 2, 50, mp.inf])

    return from_pulls(theta, pull)


def assert_matches(theta, nu, expected):
    for found in grrnb.risk(theta, nu), grrnb.risk([theta], [nu]):
        np.testing.assert_allclose(np.ravel([found.relative_bias, found.efficiency]), expected, rtol=1e-13)


@pytest.mark.parametrize(
    ("theta", "nu"), [(0, 1.3), (0.01, 2.2), (0.7, 1.01), (3, 4.4), (12, 1.5), (40, 3.1)]
)
def test_agrees_with_a_hypergeometric_mixture(theta, nu):
    assert_matches(theta, nu, by_hypergeometric_mixture(theta, nu))


@pytest.mark.parametrize(
    ("theta", "nu"),
    [
        (0, np.inf),
        (1e-9, 1e6),
        (2.5, 50),
        (77, np.inf),
        (900, 1),
        (3e4, 1.7),
        (1e8, 300),
        (1e12, 1),
        (1e12, np.inf),
    ],
)
def test_agrees_with_adaptive_integration(theta, nu):
    assert_matches(theta, nu, by_laplace_integral(theta, nu))


def test_closed_forms_at_one_degree_of_freedom():
    theta = np.geomspace(0.1, 1e12, 500)
    bias = -(theta + np.expm1(-theta)) / (2 * theta**2)
    np.testing.assert_allclose(grrnb.risk(theta, 1).relative_bias, bias, rtol=1e-13)
    at_zero = grrnb.risk(0, 1)
    assert (at_zero.relative_bias, at_zero.efficiency) == pytest.approx((-0.25, 62.5), rel=1e-13)
    assert at_zero.relative_mse == np.inf


def test_bias_is_bounded_and_fades_as_the_signal_grows():
    generator = np.random.default_rng(1)
    theta = np.sort(10 ** generator.uniform(-6, 12, 400))
    nu = np.sort(1 / generator.uniform(0, 1, 30))[:, None]
    bias = grrnb.risk(theta, nu).relative_bias
    assert ((bias > -0.3444) & (bias < 0)).all()
    assert (np.diff(bias, axis=1) > 0).all()
    assert (np.diff(bias[:, theta < 1e6], axis=0) < 0).all()


def test_broadcasts_and_is_read_only():
    theta, nu = np.linspace(0, 9, 3000), np.array([[1], [7.5], [np.inf]])
    found = grrnb.risk(theta, nu)
    assert found.efficiency.shape == (3, 3000)
    assert found.relative_mse[1, -1] == pytest.approx(grrnb.risk(9, 7.5).efficiency / 1800, rel=1e-14)
    assert grrnb.risk([], 3).efficiency.shape == (0,)
    with pytest.raises(ValueError, match="read-only"):
        found.efficiency[0, 0] = 0


@pytest.mark.parametrize(
    ("theta", "nu", "named"),
    [(-1, 5, "theta"), (np.nan, 5, "theta"), (1e13, 5, "theta"), ("1", 5, "theta"), (1j, 5, "theta"),
     (None, 5, "theta"), (1, 0.5, "nu"), (1, np.nan, "nu"), (1, [3, 0], "nu"),
     ([1, 2], [1, 2, 3], "broadcast")],
)  # fmt: skip
def test_bad_arguments_are_named(theta, nu, named):
    with pytest.raises(ValueError, match=named):
        grrnb.risk(theta, nu)


def test_needs_nothing_heavier_than_numpy():
    script = "import sys, grrnb; grrnb.risk(1, 10); print({'scipy', 'pandas', 'matplotlib'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize(
    "call",
    [grrnb.risk, grrnb.series, grrnb.simulate, grrnb.best_k, lambda a, b: grrnb.fixed_k_risk(a, 1, 1, b)],
)
def test_a_column_against_a_long_row_is_refused(call):
    with pytest.raises(ValueError, match="at most 100,000,000 points"):
        call(np.ones((10**6, 1)), np.ones(10**6))


def test_the_series_refuses_more_points_than_it_could_sum_in_minutes():
    with pytest.raises(ValueError, match="at most 100,000 points.*risk"):
        grrnb.series(np.ones(100_001), 5)
