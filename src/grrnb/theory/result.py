"""The three measures of risk, as one read-only result."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np


@dataclass(frozen=True, repr=False, eq=False)
class Risk:
    """How far an estimator of one coefficient falls from it, on average.

    Each field is a float when ``theta`` and ``nu`` were single numbers, and otherwise a read-only array.

    Attributes
    ----------
    relative_bias
        The bias divided by the coefficient.
    relative_mse
        The mean squared error divided by the squared coefficient; infinite at ``theta = 0``.
    efficiency
        The mean squared error as a percentage of that of least squares. Above 100 is worse.
    """

    relative_bias: Any
    relative_mse: Any
    efficiency: Any

    @classmethod
    def of(cls, theta: Any, relative_bias: Any, efficiency: Any, *more: Any) -> Self:
        """Complete a result with its relative MSE, and freeze it."""
        return cls(*map(_frozen, (relative_bias, relative_mse(theta, efficiency), efficiency, *more)))

    def __repr__(self) -> str:
        width = max(len(field.name) for field in fields(self)) + 2
        return "\n".join(f"{f.name:<{width}}{_text(getattr(self, f.name), width)}" for f in fields(self))


def relative_mse(theta: Any, efficiency: Any) -> Any:
    """The paper's (2.16), solved for the relative MSE."""
    if isinstance(theta, float) and theta > 1e-290:  # errstate would cost a fifth of a one-point call
        return efficiency / (200 * theta)
    with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
        return np.where(theta == 0, np.inf, np.divide(efficiency, 200 * theta))


def _frozen(value: Any) -> Any:
    if not isinstance(value, np.ndarray) or value.ndim == 0:
        return float(value)
    value.flags.writeable = False
    return value


def _text(value: Any, indent: int) -> str:
    return np.array2string(np.asarray(value), formatter={"float": "{:.6g}".format}, prefix=" " * indent)
