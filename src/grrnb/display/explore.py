"""The book's three interactive figures. Every state is worked out here, and a script only looks values up.

Arrays follow NumPy's broadcasting: one leading axis for each slider, of length 1 or left out where the
value does not depend on that slider, and then the value's own axis if it has one.
"""

import base64
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from importlib.resources import files
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.ticker import LogLocator, MaxNLocator
from numpy.typing import ArrayLike

import grrnb
from grrnb.arguments import Floats, theta_and_nu
from grrnb.display.prose import number
from grrnb.display.style import COLOURS, DASHES, figure
from grrnb.theory.rules import RULE_NAMES

_THETA, _NU, _ETA = "Signal strength θ", "Degrees of freedom ν", "Efficiency η (%)"
_NUS = (1, 2, 5, 10, 20, 50, math.inf)
_THETAS = (0, 0.05, 0.2, 0.5, 1, 2, 3, 5, 8, 12)
_RULE_COLOURS = dict(zip([rule for rule in RULE_NAMES if rule != "ols"], COLOURS, strict=False))
_J_LIMITS = (1, 2, 5, 10, 15, 20, 30, 40, 50, 60, 80, 110)
_R_LIMITS = (0, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 1500, 3000)
_CUT_COLOURS = {1: "green", 5: "blue", 20: "vermilion"}  # by ν
_CUT_THETAS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 1, 1.4, 2, 3, 4, 5, 7, 10, 14, 20, 27, 35, 42, 50)
_CUT_CELLS = ((1, 5), (1, 20), (10, 1), (50, 20))  # the (θ, ν) that are read out


class Slider(NamedTuple):
    """The label's last word is the symbol of what the slider sets."""

    label: str
    stops: Sequence[float]
    start: float


class Axis(NamedTuple):
    label: str
    limits: ArrayLike
    log: bool = False


class Curve(NamedTuple):
    """A bold line has the dashes of its colour. Curves of one name share a legend entry."""

    name: str
    x: ArrayLike
    y: ArrayLike
    colour: str
    look: Literal["bold", "thin", "rings"] = "bold"


class Panel(NamedTuple):
    x: Axis
    y: Axis
    curves: Sequence[Curve]


@dataclass(frozen=True, repr=False, eq=False)
class Explorer:
    """``readout`` maps a row's name to its cells' text. ``switches`` says which curves and rows start on."""

    instruction: str
    description: str
    sliders: Sequence[Slider]
    panels: Sequence[Panel]
    headings: Sequence[str]
    readout: Mapping[str, Sequence[ArrayLike]]
    switches: dict[str, bool] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Interactive figure. {self.description}"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        state = self._state()
        still = self._still(state["panels"])._repr_mimebundle_()
        picture = base64.b64encode(still["image/svg+xml"].encode()).decode()
        text = json.dumps(state, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
        style, script = (files("grrnb.display").joinpath(f"explorer.{end}") for end in ("css", "js"))
        html = (
            f'<div class="grr-explore tex2jax_ignore mathjax_ignore" data-state="{escape(text)}">'
            f'<img alt="{escape(self.description)}" src="data:image/svg+xml;base64,{picture}">'
            f"<style>{style.read_text('utf-8')}</style><script>{script.read_text('utf-8')}</script></div>"
        )
        return still | {"text/html": html}

    def _padded(self, values: ArrayLike, own_axes: int = 1) -> np.ndarray:
        return np.array(values, ndmin=len(self.sliders) + own_axes)

    def _at_start(self, values: list[Any]) -> Any:
        for slider in self.sliders:
            values = values[slider.stops.index(slider.start) if len(values) > 1 else 0]
        return values

    def _still(self, panels: list[dict[str, Any]]) -> Any:
        """The figure as the script first draws it, for print and for pages without scripts."""
        fig, axes = figure(len(panels), squeeze=False)
        for ax, panel in zip(axes[:, 0], panels, strict=True):
            for curve in panel["curves"]:
                if self.switches.get(curve["name"], True):
                    ax.plot(self._at_start(curve["x"]), self._at_start(curve["y"]), **_pen(curve))
            ax.set_xticks(*zip(*self._at_start(panel["x"]["ticks"]), strict=True))
            ax.set_yticks(*zip(*self._at_start(panel["y"]["ticks"]), strict=True))
            ax.set(xlabel=panel["x"]["label"], ylabel=panel["y"]["label"], xlim=(0, 1000), ylim=(0, 1000))
        handles, names = axes[0, 0].get_legend_handles_labels()
        entries = dict(zip(names, handles, strict=True))
        fig.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=3)
        axes[0, 0].set_title(", ".join(f"{s.label.split()[-1]} = {number(s.start)}" for s in self.sliders))
        return fig

    def _state(self) -> dict[str, Any]:
        """All that explorer.js needs."""
        rows = self.readout.items()
        return {
            "instruction": self.instruction,
            "description": self.description,
            "sliders": [{"label": s.label, "stops": list(map(number, s.stops))} for s in self.sliders],
            "start": [slider.stops.index(slider.start) for slider in self.sliders],
            "switches": self.switches,
            "panels": [self._panel_state(panel) for panel in self.panels],
            "headings": self.headings,
            "rows": [[name, [self._padded(c, 0).tolist() for c in row]] for name, row in rows],
        }

    def _panel_state(self, panel: Panel) -> dict[str, Any]:
        state: dict[str, Any] = {"curves": list(map(_look, panel.curves))}
        for which, axis in (("x", panel.x), ("y", panel.y)):
            limits = self._padded(axis.limits)
            for drawn, curve in zip(state["curves"], panel.curves, strict=True):
                drawn[which] = _places(self._padded(getattr(curve, which)), limits, axis.log)
            ticks = np.empty(limits.shape[:-1], object)
            for at in np.ndindex(ticks.shape):
                ticks[at] = _ticks(limits[at], axis.log)
            state[which] = {"label": axis.label, "ticks": ticks.tolist()}
        return state


def risk(nu: float) -> Explorer:
    """The efficiency of each rule against θ, with a slider for ν that starts at ``nu``."""
    nus = _slider(_NU, _NUS, theta_and_nu(0, nu)[1])
    thetas = np.geomspace(0.01, 100, 61)
    curves = [Curve("ols", thetas[[0, -1]], [100, 100], "grey", "thin")]
    readout = {}
    for rule, colour in _RULE_COLOURS.items():
        efficiency = grrnb.risk(thetas, np.c_[nus.stops], rule).efficiency
        curves.append(Curve(rule, thetas, efficiency, colour))
        worst = [grrnb.worst_case(stop, rule) for stop in nus.stops]
        readout[rule] = [
            _text([grrnb.break_even(stop, rule) for stop in nus.stops], ".3f"),
            _text([case.efficiency for case in worst], ".1f"),
            _text([case.theta for case in worst], ".2f"),
        ]
    highest = np.array([curve.y for curve in curves[1:]]).max(axis=(0, 2))  # thousands for pretest at ν = 1
    limits = [(10, max(1.15 * top, 350)) for top in highest]
    return Explorer(
        instruction="Move ν, tick some rules, and watch where each crosses the line at 100.",
        description="Efficiency of shrinkage rules against signal strength. Each starts below 100, where it "
        "beats least squares, and crosses above 100 as the signal grows.",
        sliders=[nus],
        panels=[Panel(Axis(_THETA, (0.01, 100), log=True), Axis(_ETA, limits, log=True), curves)],
        headings=["Rule", "Breaks even at θ", "Worst η", "Worst at θ"],
        readout=readout,
        switches={rule: rule in ("hk", "soft", "pretest") for rule in _RULE_COLOURS},
    )


def truncation() -> Explorer:
    """The paper's series under two movable cut-offs, which start where the paper stopped."""
    printed = grrnb.printed_tables().query("source == 'E0'").set_index(["quantity", "nu", "theta"])
    cut = {nu: np.stack([_cut_off(theta, nu) for theta in _CUT_THETAS], axis=-1) for nu in _CUT_COLOURS}
    panels = []
    axes = {"relative_bias": Axis("Relative bias", (-1.04, 0.04)), "efficiency": Axis(_ETA, (1, 15000), True)}
    for part, (quantity, axis) in enumerate(axes.items()):
        curves = []
        for nu in _CUT_COLOURS:
            cells = printed.loc[printed.index.droplevel("theta") == (quantity, nu), "value"]
            curves += [
                Curve("exact", _CUT_THETAS, getattr(grrnb.risk(_CUT_THETAS, nu), quantity), "grey", "thin"),
                Curve("printed", cells.index.get_level_values("theta"), cells, "black", "rings"),
            ]
        curves += [Curve(f"cut, ν = {nu}", _CUT_THETAS, cut[nu][part], _CUT_COLOURS[nu]) for nu in cut]
        panels.append(Panel(Axis(_THETA, (0.008, 62), log=True), axis, curves))
    return Explorer(
        instruction="Raise both cut-offs, and watch the printed curves turn into the exact ones.",
        description="Relative bias and efficiency against signal strength. Cut off at 10 and 10, the series "
        "passes through the printed values and far from the exact curves.",
        sliders=[Slider("Last outer term j", _J_LIMITS, 10), Slider("Last inner term r", _R_LIMITS, 10)],
        panels=panels,
        headings=["Relative bias at", "Printed", "Cut", "Exact"],
        readout={
            f"θ = {theta}, ν = {nu}": [
                _text(printed["value"].to_dict()["relative_bias", nu, theta], ".5f"),
                _text(cut[nu][0, ..., _CUT_THETAS.index(theta)], ".5f"),
                _text(grrnb.risk(theta, nu).relative_bias, ".5f"),
            ]
            for theta, nu in _CUT_CELLS
        },
    )


def distribution(theta: float, nu: float) -> Explorer:
    """The estimate's density beside that of least squares, with sliders that start at these values."""
    start = theta_and_nu(theta, nu)
    thetas, nus = _slider(_THETA, _THETAS, start[0]), _slider(_NU, _NUS, start[1])
    laws = [[grrnb.distribution(stop, other) for other in nus.stops] for stop in thetas.stops]
    tau = np.sqrt(2 * np.c_[thetas.stops])[..., None]
    shift = np.where(tau > 6, tau - 2.5, 0)  # the window follows a signal that would leave it
    side = np.linspace(0.002, 1, 61) ** 2  # points crowd in on the pole at 0
    x = shift + np.concatenate([-3.5 * side[::-2], 8.5 * side])
    density = [[law.pdf(points[0]) for law in row] for points, row in zip(x, laws, strict=True)]
    exact = grrnb.risk(np.c_[thetas.stops], nus.stops)
    normal = np.exp(-((x - tau) ** 2) / 2) / math.sqrt(2 * math.pi)
    curves = [
        Curve("true coefficient", tau + [0, 0], [0, 1], "black", "thin"),
        Curve("least squares", x, normal, "vermilion"),
        Curve("the paper's rule", x, density, "blue"),
    ]
    window = Axis("Estimate, in OLS standard errors", shift + [-3.5, 8.5])
    coverage = [[100 * law.coverage() for law in row] for row in laws]
    return Explorer(
        instruction="Move θ and ν, and watch the spike at zero and the interval's true coverage.",
        description="Density of the shrunken estimate beside the normal density of least squares. Shrinkage "
        "piles probability into a spike at zero, which fades as the signal grows.",
        sliders=[thetas, nus],
        panels=[Panel(window, Axis("Density", (0, 1)), curves)],
        headings=["Estimator", "Mean", "Efficiency η", "“95%” interval covers (%)"],
        readout={
            "least squares": [_text(tau[..., 0], ".3f"), "100.0", "95.0"],
            "the paper's rule, k taken as fixed": [
                _text(tau[..., 0] * (1 + exact.relative_bias), ".3f"),
                _text(exact.efficiency, ".1f"),
                _text(coverage, ".1f"),
            ],
        },
    )


def _slider(label: str, stops: Sequence[float], start: Floats) -> Slider:
    return Slider(label, sorted({*stops, start.item()}), start.item())


def _text(values: ArrayLike, spec: str) -> np.ndarray:
    return np.vectorize(lambda value: number(value, spec), otypes=[object])(values)


def _cut_off(theta: float, nu: float) -> Floats:
    """Relative bias and efficiency at each pair of cut-offs. Terms too small to show are not summed."""
    j = np.minimum(_J_LIMITS, int(theta + 7 * math.sqrt(theta) + 8))
    r = np.minimum(_R_LIMITS, int((nu - 1) * (2 * j[-1] + 20)))
    sums = grrnb.partial_sums(theta, nu, j[-1], r[-1])
    return np.array([values[np.ix_(j - 1, r)] for values in (sums.relative_bias, sums.efficiency)])


def _look(curve: Curve) -> dict[str, Any]:
    dashes, width = {"bold": (DASHES[curve.colour], 2), "thin": ((), 1), "rings": (None, 2)}[curve.look]
    return {"name": curve.name, "colour": COLOURS[curve.colour], "dashes": dashes, "width": width}


def _pen(curve: dict[str, Any]) -> dict[str, Any]:
    pen = {"label": curve["name"], "color": curve["colour"], "linewidth": curve["width"]}
    if curve["dashes"] is None:
        return pen | {"linestyle": "none", "marker": "o", "markerfacecolor": "none"}
    return pen | {"linestyle": (0, curve["dashes"])}


def _places(values: Any, limits: np.ndarray, log: bool) -> list[Any]:
    """Places along an axis, from 0 to 1000. Points far outside, such as a pole, are brought near."""
    if log:
        values, limits = np.log(np.maximum(values, 1e-300)), np.log(limits)
    low, high = limits[..., :1], limits[..., 1:]
    return np.rint(1000 * np.clip((values - low) / (high - low), -9, 9)).astype(int).tolist()


def _ticks(limits: np.ndarray, log: bool) -> list[tuple[int, str]]:
    """The places and labels of round values between the limits."""
    low, high = limits
    multiples = (1, 2, 5) if high < 1000 * low else (1,)
    locator = LogLocator(subs=multiples, numticks=20) if log else MaxNLocator(7, steps=[1, 2, 5, 10])
    values = [value for value in np.round(locator.tick_values(low, high), 9) if low <= value <= high]
    return list(zip(_places(values, limits, log), map(number, values), strict=True))
