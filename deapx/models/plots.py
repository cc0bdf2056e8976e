"""A model as a picture: its formula, the data against its fit, its residuals, and the front that it was chosen from."""

import re
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import MathTextParser
from matplotlib.ticker import MaxNLocator

from deapx.engine.table import Floats
from deapx.models.rules import softmax
from deapx.pages.panels import COLOURS, INK, WIDTH, NotebookFigure, new_panels, plain

if TYPE_CHECKING:
    from deapx.models.model import Shown, SymbolicModel

_HEIGHT, _FONT_SIZE, _MOST_LINES, _MOST_LABELS = 3.5, 14, 14, 15
_LOOKS = {"held out": {"color": COLOURS[1], "marker": "^"}, "outliers": {"color": INK, "marker": "x"}}


def overview(model: "SymbolicModel", shown: "Shown") -> Figure:
    """The formula above the panels."""
    figure, lines = panels(model, shown), _typeset(model)
    figure.set_figheight(_HEIGHT + sum(height for _, _, height in lines))
    figure.set_layout_engine("constrained", rect=(0, 0, 1, _HEIGHT / figure.get_figheight()))
    _write(figure, lines)
    return figure


def formula(model: "SymbolicModel") -> Figure:
    lines = _typeset(model)
    figure = NotebookFigure(figsize=(WIDTH, sum(height for _, _, height in lines)))
    _write(figure, lines)
    return figure


def _typeset(model: "SymbolicModel") -> list[tuple[str, float, float]]:
    """Each line, with the size of font at which all fit and its height in inches."""
    parser, font = MathTextParser("path"), FontProperties(size=_FONT_SIZE)
    for terms_per_line in (4, 2, 1):
        block = model.latex(terms_per_line).replace(r"\frac", r"\dfrac").replace(r" \\ &", " \\\\\n&")
        rows = [re.sub(r"(?<!\\)&| \\\\$", "", row) for row in block.splitlines()[1:-1]]
        texts = [f"${row}$" for row in [*rows[:_MOST_LINES], *[r"\ldots"] * (len(rows) > _MOST_LINES)]]
        try:
            boxes = [parser.parse(text, prop=font) for text in texts]
        except (ValueError, RecursionError):  # matplotlib knows only a part of LaTeX
            return [(line.replace("$", r"\$")[:130], 10, 0.25) for line in repr(model).splitlines()[:_MOST_LINES]]
        if (shrink := min(1, 0.95 * 72 * WIDTH / max(box.width for box in boxes))) > 0.7:
            break
    return [
        (text, _FONT_SIZE * shrink, (box.height / 72 + 0.14) * shrink) for text, box in zip(texts, boxes, strict=True)
    ]


def _write(figure: Figure, lines: list[tuple[str, float, float]]) -> None:
    top = figure.get_figheight()
    for text, size, height in lines:
        figure.text(0.1, top - height / 2, text, size=size, va="center", transform=figure.dpi_scale_trans)
        top -= height


@np.errstate(all="ignore")
def panels(model: "SymbolicModel", shown: "Shown") -> Figure:
    has_front = len(shown.front) > 1
    figure, (left, middle, *right) = new_panels(1, 2 + has_front, _HEIGHT)
    if model.classes:
        _confusion(left, model, shown)
        _probabilities(middle, model, shown)
    else:
        _fit_and_residuals(left, middle, model, shown)
    if has_front:
        right[0].plot(*zip(*shown.front, strict=True), "o-", drawstyle="steps-post", color=COLOURS[0], markersize=4)
        right[0].plot(model.size, model.goodness, "o", markersize=11, fillstyle="none", color=INK, label="this model")
        right[0].set(xlabel="size", ylabel=f"training {'accuracy' if model.classes else 'R²'}")
        right[0].xaxis.set_major_locator(MaxNLocator(6, integer=True))
        right[0].legend(frameon=False, fontsize=9, loc="lower right")
    for axes, title in zip(figure.axes, ("Data and fit", "Residuals", "Accuracy against size"), strict=False):
        axes.set_title(title, loc="left", fontsize=11, color=INK)
    return figure


def _fit_and_residuals(fit: Axes, residuals: Axes, model: "SymbolicModel", shown: "Shown") -> None:
    """A formula in one input is drawn as a curve. Outliers do not set the range: one beyond it sits on the edge."""
    used, target = model.formulas.used(len(model.schema.names)), plain(model.target)
    X = np.vstack([rows.X for rows in shown.parts.values()])
    y = np.concatenate([rows.y for name, rows in shown.parts.items() if name != "outliers"])
    is_curve, is_relative = len(used) == 1, _spans_decades(y)
    across = X[:, used[0]] if is_curve else model.predictor(X)
    is_logarithmic = _spans_decades(across) if is_curve else is_relative and (across > 0).all()
    for axes in (fit, residuals):
        axes.set_xlabel(plain(model.schema.names[used[0]]) if is_curve else "predicted")
        axes.set_xscale("log" if is_logarithmic else "linear")
    fit.set(ylabel=target if len(target) < 32 else "observed", yscale="log" if is_relative else "linear")
    residuals.set_ylabel("observed ÷ predicted − 1" if is_relative else "observed − predicted")
    residuals.axhline(0, color=INK, linewidth=1)
    for name, rows in shown.parts.items():
        predictions = model.predictor(rows.X)
        misses = rows.y / predictions - 1 if is_relative else rows.y - predictions
        look = {"color": COLOURS[0], "marker": "o"} | _LOOKS.get(name, {})
        for axes, values in ((fit, rows.y), (residuals, misses)):
            if name == "outliers":
                values = np.clip(values, *axes.set_ylim(axes.get_ylim()))
            places = rows.X[:, used[0]] if is_curve else predictions
            dots = {"markersize": 4 if len(X) < 300 else 2.5, "alpha": 0.65, "clip_on": name != "outliers"}
            axes.plot(places, values, linestyle="", label=name, **look, **dots)  # type: ignore[arg-type]
    if len(across := across[np.isfinite(across)]):
        grid = (np.geomspace if is_logarithmic else np.linspace)(across.min(), across.max(), 500)
        curve = model.predictor(np.broadcast_to(grid[:, None], (len(grid), X.shape[1]))) if is_curve else grid
        fit.plot(grid, curve, color=INK, linewidth=1.2, scaley=False, label="formula" if is_curve else "perfect fit")
    fit.legend(frameon=False, fontsize=9)


def _spans_decades(values: Floats) -> bool:
    """Positive, and with a good part of them lost to sight on an even axis."""
    return bool(values.min() > 0 and values.max() > 200 * np.quantile(values, 0.25))


def _confusion(axes: Axes, model: "SymbolicModel", shown: "Shown") -> None:
    name, (X, y, _) = list(shown.parts.items())[-1]
    labels = list(dict.fromkeys([*model.classes, *y.tolist()]))
    counts = np.zeros((len(labels), len(labels)), int)
    for observed, predicted in zip(y.tolist(), model.predictor(X).tolist(), strict=True):
        counts[labels.index(observed), labels.index(predicted)] += 1
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1.2, aspect="auto", interpolation="none")
    axes.grid(False)
    axes.set(xlabel=f"predicted, on the {name} rows", ylabel=plain(model.target), xticks=[], yticks=[])
    if len(labels) <= _MOST_LABELS:
        names = [plain(str(label))[:14] for label in labels]
        axes.set_xticks(range(len(names)), names, rotation=90 * (len("".join(names)) > 24))
        axes.set_yticks(range(len(names)), names)
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.7 else INK
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", fontsize=8, color=colour)


def _probabilities(axes: Axes, model: "SymbolicModel", shown: "Shown") -> None:
    """What each row's own class lacks of certainty. Without probabilities that is 0 or 1."""
    for name, (X, y, _) in shown.parts.items():
        own = y[:, None].astype(object) == np.array(model.classes, object)
        if model.formulas.rule == "logits":
            hits = (softmax(model.formulas.scores(model.formulas.values(X))) * own).sum(axis=1)
        else:
            hits = 1.0 * (model.predictor(X) == y)
        colour, shares = _LOOKS.get(name, {}).get("color", COLOURS[0]), np.full(len(y), 1 / len(y))
        axes.hist(
            np.clip(1 - hits, 0, 1),
            np.linspace(0, 1, 21).tolist(),
            weights=shares,
            histtype="step",
            color=colour,
            label=name,
        )
    axes.set(xlabel="1 − probability of the row's own class", ylabel="share of the rows")
    axes.legend(frameon=False, fontsize=9)
