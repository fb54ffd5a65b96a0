"""The risk of the other rules, their landmarks, and the law of the paper's estimate."""

import math

import numpy as np
from harness import Case
from scipy import integrate, optimize, special

import grrnb

# 1 − h for single numbers, given F in units of the rule's scale, so that quad pays no array overhead.
SHRINKAGES = {
    "hk": lambda x: 1 / (1 + x),
    "hemmerle": lambda x: 1 if x < 1 else 1 / (2 * x * (1 + math.sqrt(1 - 1 / x))),
    "almost_unbiased": lambda x: (1 + x) ** -2,
    "garrote": lambda x: 1 / max(x, 1),
    "soft": lambda x: 1 / math.sqrt(max(x, 1)),
    "pretest": lambda x: x <= 1,
}


def by_quad(theta, nu, name):
    """Relative bias and efficiency from the noncentral F densities, in log F."""
    shrinkage, scale, b = SHRINKAGES[name], (*grrnb.rule(name).jumps(nu), 1)[0], nu / 2
    constants = {a: -special.betaln(a, b) for a in (1.5, 2.5)}

    def density(F, a):
        x, rest = F / (F + nu), nu / (F + nu)
        power = a * math.log(x) + b * math.log(rest) - theta * rest + constants[a]
        return math.exp(power) * special.hyp1f1(-b, a, -theta * x)

    def bias(u):
        F = math.exp(u)
        return -shrinkage(F / scale) * density(F, 1.5)

    def excess(u):
        F = math.exp(u)
        g = shrinkage(F / scale)
        return g * (g - 2 + 4 * theta) * density(F, 1.5) + 2 * theta * g * (g - 2) * density(F, 2.5)

    points = [math.log(scale), math.log(3 + 2 * theta)]
    found = [integrate.quad(f, -25, 60, points=points, epsabs=1e-10, epsrel=1e-10)[0] for f in (bias, excess)]
    return found[0], 100 * (1 + found[1])


def curve_error(thetas, nu, name):
    def error(found):
        some = slice(None, None, max(1, len(thetas) // 40))
        bias, efficiency = np.transpose([by_quad(theta, nu, name) for theta in thetas[some]])
        return max(
            abs(found.relative_bias[some] - bias).max(), abs(found.efficiency[some] / efficiency - 1).max()
        )

    return error


def curve(label, thetas, nu, name, rule=None, target=None):
    return Case(
        f"risk, {label}",
        lambda: grrnb.risk(thetas, nu, rule or name),
        lambda: [by_quad(theta, nu, name) for theta in thetas.tolist()],
        "quad at each point",
        target,
        curve_error(thetas, nu, name),
        repeats=2,
    )


def scaled(work, call, values, error=None):
    """The call on all the values, against itself on a tenth of them."""
    tenth = values[: len(values) // 10]
    return Case(work, lambda: call(values), lambda: call(tenth), "a tenth of it", 12, error, repeats=3)


def risk_cases(rng, nu):
    for name in list(SHRINKAGES)[1:]:
        yield curve(f"{name}, 1,000-point curve", rng.uniform(0, 50, 1000), nu, name, target=0.01)
    yield curve(
        "soft, 1,000 points from 0.01 to 1e4", 10 ** rng.uniform(-2, 4, 1000), nu, "soft", target=0.01
    )
    yield curve("garrote, one point", rng.uniform(0, 10, 1), nu, "garrote")
    thetas, many = rng.uniform(0, 50, 1000), rng.uniform(0, 50, 10_000)
    yield curve(
        "a function with an undeclared bend, 1,000 points",
        thetas,
        nu,
        "garrote",
        lambda F: np.maximum(0, 1 - 1 / F),
    )
    yield scaled(
        "risk, soft, 10,000 points",
        lambda at: grrnb.risk(at, nu, "soft"),
        many,
        curve_error(many, nu, "soft"),
    )
    points = np.c_[rng.uniform(0, 50, 200), rng.uniform(1, 50, 200)]
    yield scaled("risk, soft, 200 values of nu", lambda at: grrnb.risk(*at.T, "soft"), points)


def landmark_cases(nu):
    for name in ("hk", "pretest"):

        def crossing(name=name):
            return optimize.brentq(lambda theta: by_quad(theta, nu, name)[1] - 100, 0, 3)

        def peak(name=name):
            return -optimize.minimize_scalar(lambda theta: -by_quad(theta, nu, name)[1], bounds=(1, 15)).fun

        yield Case(
            f"break_even, {name}",
            lambda name=name: grrnb.break_even(nu, name),
            crossing,
            "brentq on quad",
            error=lambda found, wanted=crossing: abs(found / wanted() - 1),
        )
        yield Case(
            f"worst_case, {name}",
            lambda name=name: grrnb.worst_case(nu, name),
            peak,
            "minimize_scalar on quad",
            error=lambda found, wanted=peak: abs(found.efficiency / wanted() - 1),
        )


def cdf_by_quad(law, x):
    """For x > 0, by conditioning on z."""

    def term(z):
        chance = special.chdtrc(law.nu, law.nu * z * z * (z - x) / x)
        return chance * math.exp(-((z - law.tau) ** 2) / 2) / math.sqrt(2 * math.pi)

    return special.ndtr(x - law.tau) + integrate.quad(term, x, x + 6, epsabs=1e-12, epsrel=1e-12)[0]


def law_cases(rng, nu):
    law = grrnb.distribution(rng.uniform(0.5, 4), nu)
    x, q = rng.uniform(0.01, 6, 10_000), rng.uniform(0, 1, 10_000)

    def wanted(size):
        return np.array([cdf_by_quad(law, at) for at in x[:size].tolist()])

    def cdf_error(found):
        return abs(found[:100] - wanted(min(found.size, 100))).max()

    def pdf_error(found):
        slope = sum(w * law.cdf(x * (1 + k * 1e-3)) for k, w in ((-2, 1), (-1, -8), (1, 8), (2, -1))) / (
            0.012 * x
        )
        return abs(found - slope).max()

    def ppf_error(found):
        return abs(law.cdf(found) - q[: found.size]).max()

    for size in (1, 1000):
        points = f"{size:,} point{'s' * (size > 1)}"
        yield Case(
            f"cdf, {points}",
            lambda n=size: law.cdf(x[:n]),
            lambda n=size: wanted(n),
            "quad at each point",
            error=cdf_error,
        )
        yield Case(f"pdf, {points}", lambda n=size: law.pdf(x[:n]))
        yield Case(f"ppf, {points}", lambda n=size: law.ppf(q[:n]), error=ppf_error)
    yield scaled("cdf, 10,000 points", law.cdf, x, cdf_error)
    yield scaled("sf, 10,000 points", law.sf, x, lambda found: cdf_error(1 - found))
    yield scaled("pdf, 10,000 points", law.pdf, x, pdf_error)
    yield scaled("ppf, 10,000 points", law.ppf, q, ppf_error)
    yield scaled("rvs, 1,000,000 draws", lambda all_of: law.rvs(len(all_of), rng), range(10**6))
    second = law.var() + law.mean() ** 2
    yield Case("moment, order 2", lambda: law.moment(2), error=lambda found: abs(found / second - 1))
    yield Case("moment, order 20", lambda: law.moment(20))
    yield Case("coverage", law.coverage)


def cases(rng):
    nu = float(rng.integers(5, 30))
    yield from risk_cases(rng, nu)
    yield from landmark_cases(nu)
    yield from law_cases(rng, nu)
