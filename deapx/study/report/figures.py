"""A study's figures. They are made without pyplot, so they need no display and leave no global state."""

import io
import math
from collections.abc import Callable
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from deapx.core.errors import OptionError
from deapx.engine.table import Floats
from deapx.study.data import StudyData
from deapx.study.report.axes import (
    INK,
    add_legend,
    legend_columns,
    new_panels,
    plain,
    score_axis,
    window,
)
from deapx.study.report.tables import ROWS
from deapx.study.statistics import Samples, as_costs, quantile, rank_table

# Okabe and Ito's colours, which readers with colour blindness can tell apart, then three of Paul Tol's.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255", "#999933")
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)))


def boxes(study: StudyData, problem: str, sides: tuple[str, ...] = ("train", "test")) -> Figure:
    """Every run as a dot, over the quartiles of its method, with the baselines."""
    samples = _sides(study, problem, sides)
    figure, panels = new_panels(1, len(samples), 1.3 + 0.3 * max(len(sample.costs) for sample in samples), sharey=True)
    for axes, sample in zip(panels, samples, strict=True):
        baselines = study.baselines(problem, sample.on)
        low, high, scale = window(
            np.concatenate([*sample.costs.values()]), _upper_quartiles(sample), baselines, sample.sign
        )
        for row, (method, costs) in enumerate(sample.costs.items()):
            colour = _look(study, method)["color"]
            shown = sample.sign * np.clip(costs, low, high)
            q1, median, q3 = (sample.sign * np.clip(quantile(costs, share), low, high) for share in (0.25, 0.5, 0.75))
            axes.barh(row, q3 - q1, 0.64, q1, facecolor=(colour, 0.18), edgecolor=colour, linewidth=0.8)
            if low <= quantile(costs, 0.5) <= high:
                axes.plot(
                    [median] * 2, [row - 0.32, row + 0.32], color=INK, linewidth=2, solid_capstyle="butt", zorder=3
                )
            inside = costs <= high
            spread = row + 0.44 * (np.arange(len(costs)) * 0.618 % 1 - 0.5)
            axes.plot(shown[inside], spread[inside], "o", color=colour, markersize=3, alpha=0.65, markeredgewidth=0)
            if beyond := int((~inside).sum()):
                edge, text = 1.005 if sample.sign > 0 else 0.005, f"+{beyond}"
                axes.text(edge, row, text, transform=axes.get_yaxis_transform(), va="center", fontsize=8, color=INK)
        axes.set_yticks(range(len(sample.costs)), map(plain, sample.costs))
        axes.set_ylim(len(sample.costs) - 0.4, -0.6)
        axes.grid(False, axis="y")
        score_axis(axes, "x", sample.sign, low, high, scale, baselines)
        axes.set_xlabel(_score_label(study, sample))
        if baselines:
            axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False, fontsize=9, borderaxespad=0.1)
    return figure


def convergence(study: StudyData, problem: str) -> Figure:
    """The median score of the best program so far. With few methods, the quartiles too."""
    samples = _sides(study, problem, ("train", "test"))
    methods = [method for method in samples[0].costs if study.finished(problem, method)]
    figure, panels = new_panels(1, len(samples), 3.4 + 0.22 * math.ceil(len(methods) / legend_columns(methods)))
    for axes, sample in zip(panels, samples, strict=True):
        medians = []
        for method in methods:
            grid, values = _curves(study.finished(problem, method), sample.on)
            costs, look = as_costs(values, sample.sign), _look(study, method)
            q1, median, q3 = (quantile(costs, share) for share in (0.25, 0.5, 0.75))
            axes.plot(grid, sample.sign * median, linewidth=1.6, **look)
            if len(methods) <= 5:
                axes.fill_between(grid, sample.sign * q1, sample.sign * q3, color=look["color"], alpha=0.1, linewidth=0)
            medians.append(median)
        baselines = study.baselines(problem, sample.on)
        if medians:
            early = np.array([median[len(median) // 20] for median in medians])
            score_axis(axes, "y", sample.sign, *window(np.ravel(medians), early, baselines, sample.sign), baselines)
        axes.set(xlabel="evaluations", ylabel=_score_label(study, sample))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.margins(x=0)
    names = [*methods, *study.baselines(problem, "train")] if methods else []
    add_legend(figure, panels[0].get_lines(), names)
    return figure


def probabilities(study: StudyData, problem: str) -> Figure:
    """Each operator's probability over the run: the mean and the quartiles across seeds, a panel for each method."""
    found = _probabilities(study, problem)
    columns = min(4, max(1, len(found))) if len(found) not in (5, 6, 9) else 3
    rows = max(1, math.ceil(len(found) / columns))
    figure, panels = new_panels(rows, columns, 0.7 + 1.9 * rows, sharey=True)
    operators = list(dict.fromkeys(name for curves in found.values() for name in curves))
    lines = {}
    for axes, (method, curves) in zip(panels, found.items(), strict=False):
        for name, (grid, values) in curves.items():
            colour = _COLOURS[operators.index(name) % len(_COLOURS)]
            (lines[name],) = axes.plot(grid, values.mean(axis=0), color=colour, linewidth=1.5)
            axes.fill_between(grid, *np.quantile(values, [0.25, 0.75], axis=0), color=colour, alpha=0.13, linewidth=0)
        axes.set_title(plain(method), fontsize=10, loc="left")
        axes.set(ylim=(0, 1), xlabel="evaluations")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.margins(x=0)
    for axes in panels[::columns]:
        axes.set_ylabel("probability")
    for axes in panels[len(found) :]:
        axes.set_visible(False)
    add_legend(figure, list(lines.values()), list(lines))
    return figure


def adapts(study: StudyData, problem: str) -> bool:
    """Whether any method's probabilities ever change, so that `probabilities` has something to show."""
    curves = (curve for record in study.finished(problem) for curve in record["curves"]["probabilities"].values())
    return any(np.ptp(np.array(curve, dtype=float)[1:]) > 1e-9 for curve in curves if len(curve) > 1)


def ranks(study: StudyData, on: str = "test", ordered: bool = True) -> Figure:
    """Each method's mean rank, and its rank on each problem."""
    table = rank_table(study.samples(on))
    if ordered:
        table = table[table.mean().sort_values(kind="stable").index]
    figure, (axes,) = new_panels(1, 1, 1.3 + 0.32 * len(table.columns))
    for row, method in enumerate(table.columns):
        colour, own = _look(study, method)["color"], table[method].to_numpy()
        axes.plot([own.min(), own.max()], [row, row], color=colour, alpha=0.25, linewidth=1)
        axes.plot(
            own, row + np.linspace(-0.2, 0.2, len(own)), "o", color=colour, markersize=4, alpha=0.55, markeredgewidth=0
        )
        axes.plot(own.mean(), row, "D", color=colour, markersize=8, markeredgecolor="white")
    axes.set_yticks(range(len(table.columns)), [f"{plain(name)} ({table[name].mean():.2f})" for name in table.columns])
    axes.set_xticks(range(1, len(table.columns) + 1))
    axes.set(ylim=(len(table.columns) - 0.4, -0.6), xlim=(0.7, len(table.columns) + 0.3))
    axes.set_xlabel("rank of the median, 1 is best (diamond: the mean; dots: the problems)")
    axes.grid(False, axis="y")
    return figure


OF_A_PROBLEM: dict[str, Callable[[StudyData, str], Figure]] = {
    "boxes": boxes,
    "convergence": convergence,
    "probabilities": probabilities,
}


def image(figure: Figure, kind: str = "svg") -> bytes:
    """The same figure always gives the same bytes. Text in an SVG stays text, which keeps it small."""
    buffer = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "deapx"}):
        figure.savefig(buffer, format=kind, dpi=100, metadata={"Date": None} if kind == "svg" else None)
    return buffer.getvalue()


def _sides(study: StudyData, problem: str, sides: tuple[str, ...]) -> list[Samples]:
    part = study.select([problem])
    if not part.records:
        raise OptionError(f"No run on {problem!r} has finished yet.")
    return list({sample.on: sample for on in sides for sample in part.samples(on)}.values())


def _look(study: StudyData, method: str) -> dict[str, Any]:
    lap, index = divmod(study.methods.index(method), len(_COLOURS))
    return {"color": _COLOURS[index], "linestyle": _DASHES[lap % len(_DASHES)]}


def _score_label(study: StudyData, sample: Samples) -> str:
    direction = "lower" if sample.sign > 0 else "higher"
    return f"{ROWS[sample.on]} {plain(study.metric(sample.problem))} ({direction} is better)"


def _upper_quartiles(sample: Samples) -> Floats:
    return np.array([quantile(costs, 0.75) for costs in sample.costs.values()])


def _curves(records: list[dict[str, Any]], name: str, operator: str | None = None) -> tuple[Floats, Floats]:
    """A curve of each run (rows) at the same numbers of evaluations. One that stopped early keeps its last value."""
    runs = [record["curves"] for record in records]
    grid = np.linspace(max(own["evaluations"][0] for own in runs), max(own["evaluations"][-1] for own in runs), 101)
    rows = []
    for own in runs:
        values = np.array(own[name] if operator is None else own[name][operator], dtype=float)
        # A score holds from its point onwards, and a probability held until its point.
        places = np.searchsorted(own["evaluations"], grid + 1e-6) - (operator is None)
        rows.append(values[np.minimum(places, len(values) - 1)])
    return grid, np.array(rows)


def _probabilities(study: StudyData, problem: str) -> dict[str, dict[str, tuple[Floats, Floats]]]:
    found = {}
    for method in study.methods:
        records = study.finished(problem, method)
        names = records[0]["operators"] if records else ()
        curves = {name: _curves(records, "probabilities", name) for name in names}
        if len(curves) > 1 and all(np.isfinite(values).any() for _, values in curves.values()):
            found[method] = curves
    return found
