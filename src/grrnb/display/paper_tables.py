"""The paper's three tables: exact on any grid, and beside what was printed."""

from collections.abc import Mapping, Sequence

import numpy as np

from grrnb.display.prose import number
from grrnb.display.tables import Table
from grrnb.theory.result import Risk
from grrnb.theory.risk import risk

QUANTITIES = {
    "relative_bias": ("Relative bias", ".5f"),
    "relative_mse": ("Relative MSE", "#.6g"),
    "efficiency": ("Efficiency η in percent; above 100 is worse than least squares", ".4f"),
}


def _nu_headings(nus: Sequence[float]) -> list[str]:
    return [f"ν = {number(nu)}" for nu in nus]


def on_grid(quantity: str, thetas: Sequence[float], nus: Sequence[float], rule: str = "hk") -> Table:
    """Exact values of one quantity, with a row for each θ and a column for each ν."""
    title, spec = QUANTITIES[quantity]
    values = getattr(risk(np.reshape(thetas, (-1, 1)), nus, rule), quantity)
    rows = np.column_stack([thetas, values]).tolist()
    shown = [[number(theta), *(number(value, spec) for value in rest)] for theta, *rest in rows]
    caption = title if rule == "hk" else f"{title} (rule {rule})"
    return Table(["θ", *_nu_headings(nus)], rows, shown, labels=1, caption=caption, download=quantity)


def beside_printed(quantity: str) -> Table:
    """The paper's table with an exact row under each printed pair, and its wrong cells marked."""
    from grrnb.paper import NUS, THETAS
    from grrnb.paper.audit import audit  # brings pandas, which `on_grid` does without

    title, spec = QUANTITIES[quantity]
    cells = audit().query("quantity == @quantity").sort_values(["theta", "source", "nu"])
    printed, value, exact, verdict = (
        cells[column].to_numpy().reshape(len(THETAS), 2, len(NUS))
        for column in ("printed", "value", "exact", "verdict")
    )
    rows, shown = [], []
    for i, theta in enumerate(THETAS):
        for k, source in enumerate(["E0", "E1"]):
            rows.append([theta, source, *value[i, k].tolist()])
            shown.append([number(theta), source, *(text.replace("-", "−") for text in printed[i, k])])
        rows.append([theta, "exact", *exact[i, 0].tolist()])
        shown.append([number(theta), "exact", *(number(one, spec) for one in exact[i, 0])])
    return Table(
        ["θ", "Source", *_nu_headings(NUS)],
        rows,
        shown,
        labels=2,
        caption=f"The paper's Table {cells['table'].iloc[0]}. {title}. A dagger marks a wrong cell.",
        marked=frozenset((3 * i + k, 2 + j) for i, k, j in np.argwhere(verdict == "wrong").tolist()),
        download=f"{quantity}_printed_and_exact",
    )


def compared(results: Mapping[str, Risk], caption: str = "") -> Table:
    """Several results for one point, a row each."""
    rows = [[name, found.relative_bias, found.efficiency] for name, found in results.items()]
    shown = [[name, number(bias, "#.9g"), number(efficiency, "#.9g")] for name, bias, efficiency in rows]
    return Table(["", "Relative bias", "Efficiency η"], rows, shown, labels=1, caption=caption)
