"""The risk of a whole design, its simulation, and the fixed-k results."""

from functools import partial

import numpy as np
import pandas as pd
from harness import Case

import grrnb


def model(rng, p):
    """A design with four rows to a column, and slopes whose signals are neither lost nor overwhelming."""
    X = grrnb.collinear_design(4 * p, p, rng.uniform(0.8, 0.99), rng.integers(2**32))
    return X, rng.normal(size=p) / np.sqrt(p), 1.0


def simulated_mse(X, beta, sigma, rule, rng, draws=10**6, block=2000):
    """The usual answer: draw the canonical statistics b and s², in blocks that stay in cache."""
    form = grrnb.canonical(X)
    eigenvalues, true = form.eigenvalues, form.axes.T @ (beta * form.scales)
    products = 0
    for _ in range(draws // block):
        b = rng.standard_normal((block, len(true))) * (sigma / np.sqrt(eigenvalues)) + true
        s2 = sigma**2 * rng.chisquare(form.nu, (block, 1)) / form.nu
        weights = eigenvalues if rule == "lw" else np.ones(len(true))
        k = s2 / b**2 if rule == "hk" else len(true) * s2 / (b**2 @ weights)[:, None]
        errors = b * eigenvalues / (eigenvalues + k) - true
        products += errors.T @ errors
    to_slopes = form.axes / form.scales[:, None]
    return to_slopes @ products @ to_slopes.T / draws


def distance(mse, wanted):
    size = np.sqrt(wanted.diagonal())
    return abs((mse - wanted) / np.outer(size, size)).max()


def fixed_k_mse(X, beta, sigma, k):
    centred = X - X.mean(axis=0)
    gram = centred.T @ centred
    estimator = np.linalg.solve(gram + k * np.diag(gram.diagonal()), centred.T)
    bias = estimator @ centred @ beta - beta
    return sigma**2 * estimator @ estimator.T + np.outer(bias, bias)


def exact_cases(rng):
    usual = model(rng, 50)
    for rule in "hk", "hkb", "lw":
        exact = partial(grrnb.design_risk, *usual, rule)
        yield Case(
            f"design_risk {rule}, p = 50",
            exact,
            partial(simulated_mse, *usual, rule, rng),
            "a million canonical draws",
            target=0.005,
            peer_error=partial(distance, wanted=exact().mse),
            repeats=3,
        )
    yield Case(
        "design_risk fixed k, p = 50",
        partial(grrnb.design_risk, *usual, 0.1),
        error=lambda found: distance(found.mse, fixed_k_mse(*usual, 0.1)),
    )
    frame = pd.DataFrame(usual[0])
    yield Case("design_risk hk, p = 50, data frame", partial(grrnb.design_risk, frame, *usual[1:]))
    yield Case("design_risk garrote, p = 50", partial(grrnb.design_risk, *usual, "garrote"), repeats=2)
    small = model(rng, 5)
    yield Case(
        "design_risk hk, p = 5",
        partial(grrnb.design_risk, *small),
        error=lambda found: distance(found.mse, grrnb.design_risk(*small, lambda F: F / (1 + F)).mse),
    )
    for p in 500, 1000:
        large = model(rng, p)
        for rule in "hk", "hkb", "lw":
            call = partial(grrnb.design_risk, *large, rule)
            yield Case(f"design_risk {rule}, p = {p:,}", call, max_megabytes=500, repeats=2)


def scaling(work, call, sizes, error=None):
    """Rows at a small size, the usual size and ten times that."""
    small, usual = sizes
    for size in small, usual:
        yield Case(work.format(size), partial(call, size), error=error)
    yield Case(
        work.format(10 * usual),
        partial(call, 10 * usual),
        partial(call, usual),
        "a tenth",
        12,
        error,
        repeats=3,
    )


def cases(rng):
    yield from exact_cases(rng)
    small, seed = model(rng, 5), rng.integers(2**32)
    yield from scaling(
        "simulate_regressions, 20 × 5, {:,} draws",
        lambda draws: grrnb.simulate_regressions(*small, "hkb", draws, seed),
        (1000, 100_000),
        lambda found: distance(found.mse, grrnb.design_risk(*small, "hkb").mse),
    )
    yield from scaling(
        "collinear_design, {:,} × 10", lambda n: grrnb.collinear_design(n, 10, 0.9, seed), (30, 10**4)
    )
    eigenvalues, beta = rng.uniform(0.01, 3, (2, 10**4))

    def at_best_k(p):
        return grrnb.fixed_k_risk(eigenvalues[:p], beta[:p], 1, grrnb.best_k(beta[:p], 1)).mse

    yield from scaling(
        "fixed_k_risk at best_k, p = {:,}",
        at_best_k,
        (1, 1000),
        lambda mse: abs(mse * (eigenvalues + beta**-2)[: len(mse)] - 1).max(),
    )
