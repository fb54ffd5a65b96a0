"""What each interactive figure adds to its chapter: every state of its controls, and its still picture."""

from harness import Case

from grrnb.display import explore


def cases(rng):
    theta, nu = rng.uniform(0, 12), rng.uniform(1, 50)
    yield Case("explore.risk", lambda: explore.risk(nu)._repr_mimebundle_(), repeats=3)
    yield Case("explore.truncation", lambda: explore.truncation()._repr_mimebundle_(), repeats=3)
    yield Case("explore.distribution", lambda: explore.distribution(theta, nu)._repr_mimebundle_(), repeats=3)
