"""Reduce any number of rows to one small triangle that holds all their sums of squares and products."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from grrnb.theory.arguments import Floats

BLOCK_CELLS = 2**16  # a block of rows that stays in the processor's cache


@dataclass(frozen=True)
class Triangle:
    """The factor R of the QR decomposition of the `n` rows of [1, X - shift, y - shift]."""

    R: Floats
    shift: Floats
    n: int


def reduce_rows(X: Floats, y: Floats, intercept: bool) -> Triangle:
    """Take the rows a block at a time, so that X is read once and never copied whole."""
    n, p = X.shape
    sample = slice(None, None, max(1, n // 256))
    shift = np.append(X[sample].mean(axis=0), y[sample].mean()) if intercept else np.zeros(p + 1)
    R = np.zeros((p + 2, p + 2), order="F")
    step = max(BLOCK_CELLS // p, 1024)
    for start in range(0, n, step):
        rows = slice(start, start + step)
        block = np.empty((min(step, n - start), p + 2), order="F")
        block[:, 0] = intercept
        np.subtract(X[rows], shift[:p], out=block[:, 1:-1])
        np.subtract(y[rows], shift[p], out=block[:, -1])
        R = lapack.dtpqrt(0, min(p + 2, 16), R, block, overwrite_a=True, overwrite_b=True)[0]
    if not intercept:
        R[0, 0] = 1
    return Triangle(R, shift, n)
