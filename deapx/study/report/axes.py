"""The legends and axes that a study's figures share."""

import contextlib
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from deapx.engine.table import Floats
from deapx.pages.panels import INK, plain
from deapx.study.report.tables import number

DRAWABLE = 1e100  # matplotlib's arithmetic overflows on huge numbers

_BASELINE_DASHES = {"constant": ":", "linear": "--"}


def legend_columns(names: list[str]) -> int:
    return max(1, min(7, 115 // (8 + max((len(plain(name)) for name in names), default=0))))


def add_legend(figure: Figure, lines: Any, names: list[str]) -> None:
    if names:
        labels = [f" {plain(name)}" for name in names]  # a label that starts with _ would be left out
        figure.legend(lines, labels, loc="outside upper center", ncols=legend_columns(names), frameon=False, fontsize=9)


def window(costs: Floats, typical: Floats, baselines: dict[str, float], sign: int) -> tuple[float, float, str]:
    """The range of costs to draw, and its scale. One wild test error must not flatten all the rest."""
    costs, typical = (values[np.abs(values) < DRAWABLE] for values in (costs, typical))
    if not len(costs):
        return 0.0, 1.0, "linear"
    low, usual = (
        costs.min(),
        np.quantile(typical if len(typical) else costs, 0.75, method="higher" if len(typical) < 3 else "lower"),
    )
    high = min(costs.max(), usual + 1.5 * (usual - low)) if usual > low else np.quantile(costs, 0.9, method="lower")
    for cost in sorted(sign * score for score in baselines.values() if abs(score) < DRAWABLE):
        if sign < 0 or cost <= 30 * abs(high):
            low, high = min(low, cost), max(high, cost)
    return float(low), float(high), "log" if sign > 0 and low > 0 and 8 * low < high < 1e8 * low else "linear"


def value_axis(axes: Axes, values: list[str]) -> dict[str, float]:
    """Marks an option's values along the bottom, and returns their places. Words are evenly spaced."""
    places = {value: float(index) for index, value in enumerate(values)}
    with contextlib.suppress(ValueError):
        numbers = np.array(values, dtype=float)
        if (np.abs(numbers) < DRAWABLE).all():
            places = dict(zip(values, numbers.tolist(), strict=True))
            axes.set_xscale("log" if 0 < 20 * numbers.min() < numbers.max() else "linear")
    if len(values) <= 16 or list(places.values()) == list(range(len(values))):
        axes.set_xticks(list(places.values()), map(plain, values))
        axes.minorticks_off()
    return places


def score_axis(
    axes: Axes, side: str, sign: int, low: float, high: float, scale: str, baselines: dict[str, float]
) -> None:
    axis = axes.xaxis if side == "x" else axes.yaxis
    pad = 0.04 * ((high - low) or abs(high) or 1)
    limits = (low / (high / low) ** 0.04, high * (high / low) ** 0.04) if scale == "log" else (low - pad, high + pad)
    axes.set(**{f"{side}scale": scale})
    axes.set(**{f"{side}lim": sorted(sign * limit for limit in limits)})
    if scale == "log":
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 300 else (1,)))
        axis.set_minor_formatter(NullFormatter())
    else:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.6g}"))
    for name, score in baselines.items():
        label = f"{name} {number(score)}" + " (off the chart)" * (not low <= sign * score <= high)
        line = axes.axvline if side == "x" else axes.axhline
        line(
            score if abs(score) < DRAWABLE else np.nan,
            color=INK,
            linestyle=_BASELINE_DASHES.get(name, "-."),
            linewidth=1.1,
            label=label,
        )
