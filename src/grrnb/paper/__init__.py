"""The tables that the paper printed, and their audit."""

THETAS = (0.01, 0.05, 0.1, 0.5, 0.7, 0.9, 1, 2, 5, 10, 50)
NUS = (1, 2, 5, 10, 20, 50)


def nearest(value: float, grid: tuple[float, ...]) -> float:
    """The point of one of the paper's grids that is closest to `value`."""
    return min(grid, key=lambda point: abs(point - min(value, grid[-1])))
