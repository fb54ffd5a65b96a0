import tracemalloc

import numpy as np
import pytest

import grrnb


@pytest.mark.parametrize("rule", ["hk", "soft", "pretest"])
def test_agrees_with_the_exact_risk(rule):
    theta, nu = np.array([0, 0.3, 4, 1e6]), np.array([[1], [6.5], [np.inf]])
    found, exact = grrnb.simulate(theta, nu, rule, draws=60_000, seed=3), grrnb.risk(theta, nu, rule)
    # The floor covers a bias so rare that no draw shows it.
    assert (abs(found.relative_bias - exact.relative_bias) < 4 * found.relative_bias_se + 1e-12).all()
    assert (abs(found.efficiency - exact.efficiency) < 4 * found.efficiency_se).all()


def test_standard_errors_match_the_spread_over_seeds():
    runs = [grrnb.simulate(1.5, 5, draws=2000, seed=seed) for seed in range(400)]
    for name in "relative_bias", "relative_mse", "efficiency":
        spread = np.std([getattr(run, name) for run in runs])
        assert np.mean([getattr(run, name + "_se") for run in runs]) == pytest.approx(spread, rel=0.12)


def test_a_seed_fixes_each_point_whatever_its_neighbours():
    alone = grrnb.simulate(2, 5, draws=1e3, seed=7).efficiency
    assert alone == grrnb.simulate([9, 2], 5, draws=1000, seed=7).efficiency[1]
    assert alone != grrnb.simulate(2, 5, draws=1000, seed=8).efficiency


def test_memory_does_not_grow_with_the_draws():
    grrnb.simulate(1, 5, draws=10)
    tracemalloc.start()
    grrnb.simulate(1, 5, draws=3_000_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


@pytest.mark.parametrize("options", [{"draws": 1}, {"draws": 1e15}, {"draws": np.nan}, {"seed": -1}])
def test_bad_arguments_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        grrnb.simulate(1, 5, **options)
