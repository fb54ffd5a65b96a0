"""The 396 numbers in Tables 2.1 to 2.3 of Dube, Isha and Kumar (2014)."""

from importlib.resources import files

import pandas as pd


def printed_tables() -> pd.DataFrame:
    """The paper's tables, one row for each cell.

    ``source`` is ``"E0"`` for the paper's own rows and ``"E1"`` for those it quotes from Dwivedi,
    Srivastava and Hall (1980). ``printed`` is the cell's text and ``value`` is that text as a number.

    Examples
    --------
    >>> import grrnb
    >>> grrnb.printed_tables().head(2)
      table       quantity source  theta  nu   printed    value
    0   2.1  relative_bias     E0   0.01   1  -0.24917 -0.24917
    1   2.1  relative_bias     E0   0.01   2  -0.28795 -0.28795
    """
    with files("grrnb.paper").joinpath("printed_tables.csv").open(encoding="utf-8") as file:
        cells = pd.read_csv(file, dtype={"table": str, "printed": str})
    return cells.assign(value=cells["printed"].astype(float))
