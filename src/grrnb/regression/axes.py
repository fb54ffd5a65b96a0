"""Find the principal axes of a design: which directions exist, and which axes to take where they tie."""

import numpy as np
from scipy import linalg

from grrnb.theory.arguments import Floats

EPS = float(np.finfo(float).eps)
NEGLIGIBLE = 1e-13  # variation below this share of the numbers' own size is rounding, not data
TIED = 1e-10  # singular values this close, relative to their size, count as equal


def principal_axes(R: Floats, sizes: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the singular values of `R` (falling), their axes, and a basis of the null space.

    `sizes` are the columns' lengths before centring, which set the size of their rounding errors.
    """
    roots, axes = _svd(R, sizes)
    null = np.empty((len(sizes), 0))
    if roots[-1] <= NEGLIGIBLE * sizes.max():
        # Rank is judged with every column at the same precision, so that units play no part.
        _, values, directions = linalg.svd(R / sizes, check_finite=False)
        null = (directions[values <= NEGLIGIBLE] / sizes).T
    if null.size:
        rest = linalg.qr(null)[0][:, null.shape[1] :]
        roots, axes = _svd(R @ rest, sizes)
        axes = rest @ axes
    _settle_ties(roots, axes, sizes)
    largest = np.argmax(abs(axes) >= (1 - 1e-6) * abs(axes).max(axis=0), axis=0)
    return roots, axes * np.sign(axes[largest, np.arange(len(roots))]), null


def _svd(R: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    _, roots, axes = linalg.svd(R, full_matrices=False, check_finite=False)
    return roots, axes.T


def _settle_ties(roots: Floats, axes: Floats, sizes: Floats) -> None:
    """Give each run of equal singular values one value, and the axes nearest the original columns."""
    blur = TIED * roots + 16 * EPS * (sizes @ abs(axes))
    tied = roots[:-1] - roots[1:] <= np.minimum(blur[:-1] + blur[1:], 1e-6 * roots[1:])
    if not tied.any():
        return
    for first, last in np.flatnonzero(np.diff(tied, prepend=False, append=False)).reshape(-1, 2):
        run = slice(first, last + 1)
        roots[run] = roots[run].mean()
        # The orthogonal Procrustes rotation brings the axes closest to the chosen columns.
        left, _, right = linalg.svd(axes[_nearest_columns(axes[:, run]), run])
        axes[:, run] = axes[:, run] @ (left @ right).T


def _nearest_columns(basis: Floats) -> list[int]:
    """Pick, one at a time, the column that lies most within what is left of the space.

    This is QR with pivoting, but near-equal columns go by their order, where LAPACK would go by rounding.
    """
    within = (basis**2).sum(axis=1)
    taken, chosen = np.empty_like(basis.T), []
    for step in range(len(taken)):
        column = int(np.argmax(within >= (1 - 1e-6) * within.max()))
        taken[step] = (basis @ basis[column] - taken[:step, column] @ taken[:step]) / np.sqrt(within[column])
        within -= taken[step] ** 2
        chosen.append(column)
    return sorted(chosen)
