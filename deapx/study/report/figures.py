"""A study's figures."""

import math
from collections.abc import Callable
from operator import itemgetter
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from deapx.core.errors import OptionError, check_choice
from deapx.engine.table import Floats
from deapx.pages.panels import COLOURS, INK, new_panels, plain
from deapx.study.data import StudyData
from deapx.study.fronts import front_points
from deapx.study.report.axes import (
    DRAWABLE,
    add_legend,
    legend_columns,
    score_axis,
    value_axis,
    window,
)
from deapx.study.report.tables import known_median, p_value, score_name
from deapx.study.significance import ALPHA, quantile
from deapx.study.statistics import Samples, as_costs, rank_table

_QUARTILES = (0.25, 0.5, 0.75)
_MOST_PANELS = 12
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
            q1, median, q3 = (sample.sign * np.clip(quantile(costs, share), low, high) for share in _QUARTILES)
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
    samples = [sample for sample in _sides(study, problem, ("train", "test")) if sample.on != "hypervolume"]
    methods = [method for method in samples[0].costs if study.finished(problem, method)]
    figure, panels = new_panels(1, len(samples), 3.4 + 0.22 * math.ceil(len(methods) / legend_columns(methods)))
    for axes, sample in zip(panels, samples, strict=True):
        medians = []
        for method in methods:
            grid, values = _curves(study.finished(problem, method), sample.on)
            costs, look = as_costs(values, sample.sign), _look(study, method)
            q1, median, q3 = (_drawable(quantile(costs, share)) for share in _QUARTILES)
            axes.plot(grid, sample.sign * median, linewidth=1.6, **look)
            if len(methods) <= 5:
                axes.fill_between(grid, sample.sign * q1, sample.sign * q3, color=look["color"], alpha=0.1, linewidth=0)
            medians.append(median)
        baselines = study.baselines(problem, sample.on)
        if medians:
            early = np.array([median[len(median) // 20] for median in medians])
            score_axis(axes, "y", sample.sign, *window(np.ravel(medians), early, baselines, sample.sign), baselines)
        axes.set_ylabel(_score_label(study, sample))
        _evaluations_axis(axes)
    names = [*methods, *study.baselines(problem, "train")] if methods else []
    add_legend(figure, panels[0].get_lines(), names)
    return figure


def probabilities(study: StudyData, problem: str) -> Figure:
    """Each operator's probability over the run: the mean and the quartiles across seeds, a panel for each method."""
    found = _probabilities(study, problem)
    figure, panels = _grid(len(found), "probability", sharey=True)
    operators = list(dict.fromkeys(name for curves in found.values() for name in curves))
    lines = {}
    for axes, (method, curves) in zip(panels, found.items(), strict=False):
        for name, (grid, values) in curves.items():
            colour = COLOURS[operators.index(name) % len(COLOURS)]
            values = _drawable(values)
            (lines[name],) = axes.plot(grid, values.mean(axis=0), color=colour, linewidth=1.5)
            axes.fill_between(grid, *np.quantile(values, [0.25, 0.75], axis=0), color=colour, alpha=0.13, linewidth=0)
        axes.set_title(plain(method), fontsize=10, loc="left")
        axes.set_ylim(0, 1)
    add_legend(figure, list(lines.values()), list(lines))
    return figure


def log(study: StudyData, problem: str) -> Figure:
    """A panel for each `run.log` column of numbers: each method's median over the run."""
    names = _logged_curves(study, problem)[:_MOST_PANELS]
    if not names:
        raise OptionError(f"No run on {problem!r} has logged a number. A plugin can: run.log(diversity=0.5).")
    figure, panels = _grid(len(names), "median")
    lines = {}
    for axes, name in zip(panels, names, strict=False):
        for method in study.methods:
            if records := [own for own in study.finished(problem, method) if name in own["curves"].get("log", ())]:
                grid, values = _curves(records, "log", name)
                medians = _drawable([known_median(column) for column in values.T])
                (lines[method],) = axes.plot(grid, medians, linewidth=1.5, **_look(study, method))
        axes.set_title(plain(name), fontsize=10, loc="left")
    add_legend(figure, list(lines.values()), list(lines))
    return figure


def fronts(study: StudyData, problem: str) -> Figure:
    """Each method's fronts in the first two objectives. The one with the median hypervolume is drawn as a line."""
    if problem not in study.with_fronts:
        raise OptionError(f"No run on {problem!r} has traded several objectives, as nsga2 does.")
    figure, (axes,) = new_panels(1, 1, 4.5)
    lines, is_toolbox = {}, study.metric(problem) == "fitness"
    for method in study.methods:
        records = sorted(
            (own for own in study.finished(problem, method) if own["hypervolume"]), key=itemgetter("hypervolume")
        )
        for place, record in enumerate(records):
            first, second = (front_points(record) * record["front"]["signs"]).T[:2]
            x, y = (first, second) if is_toolbox else (second, first)
            if place == len(records) // 2:
                (lines[method],) = axes.plot(x, y, marker="o", markersize=3.5, linewidth=1.5, **_look(study, method))
            else:
                axes.plot(x, y, ".", color=_look(study, method)["color"], markersize=3, alpha=0.3, markeredgewidth=0)
    if is_toolbox:
        axes.set(xlabel="first objective", ylabel="second objective")
    else:
        axes.set(xlabel="size", xscale="log", ylabel="fitness on training")
    add_legend(figure, list(lines.values()), list(lines))
    return figure


def sweep(study: StudyData, problem: str, on: str = "test") -> Figure:
    """The median result and its quartiles against an option's value, a panel for each swept option."""
    sweeps = dict(list(study.sweeps(problem).items())[:_MOST_PANELS])
    if not sweeps:
        raise OptionError(f"No two methods on {problem!r} differ in one option alone, as lahc:history=[10,100] do.")
    (sample,) = _sides(study, problem, (on,))
    figure, panels = new_panels(len(sweeps), 1, 3.4 * len(sweeps))
    for axes, (option, curves) in zip(panels, sweeps.items(), strict=True):
        places = value_axis(axes, list(dict.fromkeys(value for points in curves.values() for value in points)))
        drawn = []
        for index, (name, points) in enumerate(curves.items()):
            values, look = sorted(points, key=places.__getitem__), _nth_look(index)
            costs = np.array([[quantile(sample.costs[points[v]], share) for v in values] for share in _QUARTILES])
            x, (q1, middle, q3) = [places[value] for value in values], _drawable(sample.sign * costs)
            axes.plot(
                x, middle, marker="o", linewidth=1.6, label=f" {plain(name)}" if len(curves) > 1 else None, **look
            )
            axes.fill_between(x, q1, q3, color=look["color"], alpha=0.12, linewidth=0)
            drawn.append(costs)
        costs = np.hstack(drawn)
        score_axis(axes, "y", sample.sign, *window(costs.ravel(), costs[1].max(keepdims=True), {}, sample.sign), {})
        axes.set(xlabel=plain(option), ylabel=_score_label(study, sample))
        if 1 < len(curves) <= _MOST_PANELS:
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
    return figure


def kinds(study: StudyData, problem: str) -> list[str]:
    """The figures that have something to show for this problem."""
    done = study.finished(problem)
    chances = (np.array(curve[1:], float) for own in done for curve in own["curves"]["probabilities"].values())
    useful = {
        "sweep": study.sweeps(problem),
        "probabilities": any((~np.isclose(curve, curve[:1], 0, 1e-9, equal_nan=True)).any() for curve in chances),
        "fronts": problem in study.with_fronts,
        "log": _logged_curves(study, problem),
    }
    return [kind for kind in OF_A_PROBLEM if done and useful.get(kind, True)]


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


def critical_difference(study: StudyData, on: str = "test") -> Figure:
    """Demšar's diagram: the mean ranks on a line, where a bar joins methods that do not differ significantly."""
    test = study.friedman(on)
    if test is None:
        raise OptionError("A critical-difference diagram needs two methods, and two problems that all have run on.")
    methods, means = list(test.mean_ranks), list(test.mean_ranks.values())
    count, gap = len(methods), test.critical_difference
    reach: dict[int, int] = {}  # the first method of the longest group that ends at each method
    for first, method in enumerate(methods):
        reach.setdefault(count - 1 - len(test.behind(method)), first)
    bars = [(first, last) for last, first in reach.items() if last > first]
    depth = 0.5 * len(bars) + math.ceil(count / 2) + 0.5
    figure, (axes,) = new_panels(1, 1, 1.3 + 0.25 * depth)
    for row, (first, last) in enumerate(bars, 1):
        axes.plot([means[first], means[last]], [0.5 * row] * 2, color=INK, linewidth=4, zorder=3, clip_on=False)
    for place, (method, mean) in enumerate(test.mean_ranks.items()):
        left, colour = place < count / 2, _look(study, method)["color"]
        edge, y = (1 if left else count), 0.5 * len(bars) + 1 + min(place, count - 1 - place)
        axes.plot([mean, mean, edge], [0, y, y], color=colour, linewidth=1.3, clip_on=False)
        axes.text(edge, y, f"  {plain(method)} ({mean:.2f})  ", ha="right" if left else "left", va="center", size=9)
    axes.set(xlim=(1, count), ylim=(depth, 0), xticks=range(1, count + 1, 1 + count // 25), yticks=[])
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set(visible=True, color=INK)
    axes.grid(False)
    facts = f"Friedman p = {p_value(test.p)}; critical difference {gap:.2f} at p = {ALPHA}"
    axes.set_title(f"mean rank on {test.problems} problems ({facts})", fontsize=10)
    return figure


OF_A_PROBLEM: dict[str, Callable[[StudyData, str], Figure]] = {
    "boxes": boxes,
    "sweep": sweep,
    "fronts": fronts,
    "convergence": convergence,
    "probabilities": probabilities,
    "log": log,
}
ACROSS_PROBLEMS: dict[str, Callable[[StudyData, str], Figure]] = {
    "ranks": ranks,
    "critical-difference": critical_difference,
}


def draw(study: StudyData, kind: str, problem: str, on: str) -> Figure:
    if check_choice("figure", kind, (*OF_A_PROBLEM, *ACROSS_PROBLEMS)) in ACROSS_PROBLEMS:
        return ACROSS_PROBLEMS[kind](study, on)
    check_choice("problem", problem, study.problems)
    return sweep(study, problem, on) if kind == "sweep" else OF_A_PROBLEM[kind](study, problem)


def _sides(study: StudyData, problem: str, sides: tuple[str, ...]) -> list[Samples]:
    part = study.select([problem])
    if not part.records:
        raise OptionError(f"No run on {problem!r} has finished yet.")
    return list({sample.on: sample for on in sides for sample in part.samples(on)}.values())


def _look(study: StudyData, method: str) -> dict[str, Any]:
    return _nth_look(study.methods.index(method))


def _nth_look(place: int) -> dict[str, Any]:
    lap, index = divmod(place, len(COLOURS))
    return {"color": COLOURS[index], "linestyle": _DASHES[lap % len(_DASHES)]}


def _grid(count: int, label: str, sharey: bool = False) -> tuple[Figure, list[Axes]]:
    """Small panels of something against evaluations."""
    columns = 3 if count in (5, 6, 9) else min(4, max(1, count))
    rows = max(1, math.ceil(count / columns))
    figure, panels = new_panels(rows, columns, 0.7 + 1.9 * rows, sharey)
    for place, axes in enumerate(panels):
        axes.set(visible=place < count, ylabel="" if place % columns else label)
        _evaluations_axis(axes)
    return figure, panels


def _evaluations_axis(axes: Axes) -> None:
    axes.set_xlabel("evaluations")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.margins(x=0)


def _drawable(values: Any) -> Floats:
    """With NaN, where a line has a gap, for what is too large."""
    return np.where(np.abs(values) < DRAWABLE, values, np.nan)


def _logged_curves(study: StudyData, problem: str) -> list[str]:
    return list(dict.fromkeys(name for own in study.finished(problem) for name in own["curves"].get("log", ())))


def _score_label(study: StudyData, sample: Samples) -> str:
    direction = "lower" if sample.sign > 0 else "higher"
    return f"{plain(score_name(study, sample.problem, sample.on))} ({direction} is better)"


def _upper_quartiles(sample: Samples) -> Floats:
    return np.array([quantile(costs, 0.75) for costs in sample.costs.values()])


def _curves(records: list[dict[str, Any]], name: str, column: str | None = None) -> tuple[Floats, Floats]:
    """A curve of each run (rows) at the same numbers of evaluations. One that stopped early keeps its last value."""
    runs = [record["curves"] for record in records]
    grid = np.linspace(max(own["evaluations"][0] for own in runs), max(own["evaluations"][-1] for own in runs), 101)
    rows = []
    for own in runs:
        values = np.array(own[name] if column is None else own[name][column], dtype=float)
        # A score holds from its point onwards, and a probability held until its point.
        places = np.searchsorted(own["evaluations"], grid + 1e-6) - (name != "probabilities")
        rows.append(values[np.minimum(places, len(values) - 1)])
    return grid, np.array(rows)


def _probabilities(study: StudyData, problem: str) -> dict[str, dict[str, tuple[Floats, Floats]]]:
    found = {}
    for method in study.methods:
        records = study.finished(problem, method)
        known = [record["curves"]["probabilities"] for record in records]
        names = [name for name in (known[0] if known else ()) if all(name in own for own in known)]
        curves = {name: _curves(records, "probabilities", name) for name in names}
        if len(curves) > 1 and all(np.isfinite(values).any() for _, values in curves.values()):
            found[method] = curves
    return found
