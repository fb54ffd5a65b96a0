"""An interactive figure whose every state is worked out beforehand. Its script only looks values up.

Arrays follow NumPy's broadcasting: one leading axis for each slider, of length 1 or left out where the
value does not depend on that slider, and then the value's own axis if it has one.
"""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from grrnb.display.prose import number
from grrnb.display.style import COLOURS, figure, log_axis

_DASHES = {
    "solid": (),
    "dashed": (4, 2),
    "dotted": (1, 2),
    "long": (8, 2),
    "mixed": (6, 2, 1, 2),
    "fine": (4, 1, 1, 1, 1, 1),
}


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
    """``look`` is a kind of line, or "rings". Curves of one name share a legend entry; "" has none."""

    name: str
    x: ArrayLike
    y: ArrayLike
    colour: str
    look: str = "solid"
    width: float = 2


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
    switches: Mapping[str, bool] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Interactive figure. {self.description}"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        still = self._still()._repr_mimebundle_()
        picture = base64.b64encode(still["image/svg+xml"].encode()).decode()
        state = json.dumps(self._state(), ensure_ascii=False, separators=(",", ":"), allow_nan=False)
        style, script = (files("grrnb.display").joinpath(f"explorer.{end}") for end in ("css", "js"))
        return still | {
            "text/html": (
                f"<div class=\"grr-explore tex2jax_ignore mathjax_ignore\" data-state='{_quoted(state)}'>"
                f'<img alt="{escape(self.description)}" src="data:image/svg+xml;base64,{picture}">'
                f"<style>{style.read_text('utf-8')}</style><script>{script.read_text('utf-8')}</script></div>"
            )
        }

    def _start(self) -> list[int]:
        return [list(slider.stops).index(slider.start) for slider in self.sliders]

    def _padded(self, values: ArrayLike, own_axes: int = 1) -> np.ndarray:
        return np.array(values, ndmin=len(self.sliders) + own_axes)

    def _at_start(self, values: ArrayLike) -> Any:
        array = self._padded(values)
        return array[tuple(min(i, length - 1) for i, length in zip(self._start(), array.shape, strict=False))]

    def _still(self) -> Any:
        """The figure as it first appears, for print and for pages without scripts."""
        fig, axes = figure(len(self.panels), squeeze=False)
        for ax, panel in zip(axes[:, 0], self.panels, strict=True):
            for curve in panel.curves:
                if self.switches.get(curve.name, True):
                    points = self._at_start(curve.x), self._at_start(curve.y)
                    ax.plot(*points, label=curve.name, color=COLOURS[curve.colour], **_line(curve))
            for which, axis in (("x", panel.x), ("y", panel.y)):
                if axis.log:
                    log_axis(ax, which)  # type: ignore[arg-type]
                ax.set(**{f"{which}label": axis.label, f"{which}lim": self._at_start(axis.limits)})
        handles, names = axes[0, 0].get_legend_handles_labels()
        entries = dict(zip(names, handles, strict=True))
        fig.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=3)
        axes[0, 0].set_title(", ".join(f"{s.label.split()[-1]} = {number(s.start)}" for s in self.sliders))
        return fig

    def _state(self) -> dict[str, Any]:
        return {
            "instruction": self.instruction,
            "description": self.description,
            "sliders": [
                {"label": s.label, "stops": [number(stop) for stop in s.stops]} for s in self.sliders
            ],
            "start": self._start(),
            "switches": dict(self.switches),
            "panels": [self._panel_state(panel) for panel in self.panels],
            "headings": self.headings,
            "rows": [
                [name, [self._padded(c, 0).tolist() for c in row]] for name, row in self.readout.items()
            ],
        }

    def _panel_state(self, panel: Panel) -> dict[str, Any]:
        curves = [
            {"name": curve.name, "colour": COLOURS[curve.colour], "width": curve.width}
            | {"dashes": _DASHES.get(curve.look), "x": self._placed(curve.x, panel.x)}
            | {"y": self._placed(curve.y, panel.y)}
            for curve in panel.curves
        ]
        return {"x": self._axis_state(panel.x), "y": self._axis_state(panel.y), "curves": curves}

    def _placed(self, values: ArrayLike, axis: Axis) -> Any:
        return _thousandths(self._padded(values), self._padded(axis.limits), axis.log).tolist()

    def _axis_state(self, axis: Axis) -> dict[str, Any]:
        limits = self._padded(axis.limits)
        ticks = np.empty(limits.shape[:-1], object)
        for index in np.ndindex(ticks.shape):
            ticks[index] = _ticks(limits[index], axis.log)
        return {"label": axis.label, "ticks": ticks.tolist()}


def _line(curve: Curve) -> dict[str, Any]:
    if curve.look == "rings":
        return {"linestyle": "none", "marker": "o", "markerfacecolor": "none"}
    return {"linestyle": (0, _DASHES[curve.look]), "linewidth": curve.width}


def _thousandths(values: np.ndarray, limits: np.ndarray, log: bool) -> np.ndarray:
    """Places along an axis, from 0 to 1000. Points far outside, such as a pole, are brought near."""
    if log:
        values, limits = np.log(np.maximum(values, 1e-300)), np.log(limits)
    low, high = limits[..., :1], limits[..., 1:]
    return np.rint(1000 * np.clip((values - low) / (high - low), -9, 9)).astype(int)


def _ticks(limits: np.ndarray, log: bool) -> list[tuple[int, str]]:
    if log:
        values = 10.0 ** np.arange(np.floor(np.log10(limits[0])), np.log10(limits[1]) + 1)
    else:
        values = np.asarray(MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(*limits))
    places = _thousandths(values, limits, log).tolist()
    return [(at, number(round(v, 9))) for at, v in zip(places, values, strict=True) if 0 <= at <= 1000]


def _quoted(text: str) -> str:
    """Text for an attribute in single quotes, where JSON's many double quotes need no escape."""
    return escape(text, quote=False).replace("'", "&#39;")
