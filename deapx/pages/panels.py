"""Figures are made without pyplot, so they need no display and leave no global state."""

import io

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

WIDTH, INK = 10.0, "#3b4252"
# Okabe and Ito's colours, which readers with colour blindness can tell apart, then three of Paul Tol's.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255", "#999933")


class NotebookFigure(Figure):
    """A notebook shows it even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        return image(self, "png")


def plain(text: str) -> str:
    """A label that matplotlib does not read as mathematics, and short enough to leave room for the plot."""
    short = text if len(text) <= 40 else f"{text[:22]}…{text[-17:]}"
    return "".join(character if character.isprintable() else " " for character in short).replace("$", r"\$")


def new_panels(rows: int, columns: int, height: float, sharey: bool = False) -> tuple[Figure, list[Axes]]:
    figure = NotebookFigure(figsize=(WIDTH, height), layout="constrained")
    panels = list(figure.subplots(rows, columns, sharey=sharey, squeeze=False).flat)
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color("#aab1bd")
        axes.tick_params(which="both", color="#aab1bd", labelcolor=INK, labelsize=9)
        axes.grid(color="#e8ebf0", linewidth=0.8)
        axes.set_axisbelow(True)
    return figure, panels


def image(figure: Figure, kind: str = "svg", outlines: bool = False) -> bytes:
    """The same figure always gives the same bytes. Text in an SVG stays text, unless it is to be `outlines`."""
    buffer = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "path" if outlines else "none", "svg.hashsalt": "deapx"}):
        figure.savefig(buffer, format=kind, dpi=100, metadata={"Date": None} if kind == "svg" else None)
    return buffer.getvalue()
