"""The page of `deapx fit --report`."""

from collections.abc import Sequence
from typing import Any

from deapx.estimators.tables import TableFit
from deapx.models import plots
from deapx.pages.html import embedded, templates
from deapx.pages.markup import Table


def report(title: str, fits: Sequence[TableFit]) -> str:
    """With a part for each target."""
    return templates("deapx.estimators").get_template("report.html").render(title=title, fits=list(map(_part, fits)))


def _part(result: TableFit) -> dict[str, Any]:
    model, front, notes, _, law, _ = result.fit
    assert model.shown is not None
    (header, *scores), (columns, *others) = result.score_rows(), front.rows()
    note = (
        "A formula that does no better on held-out rows than linear has found nothing that a straight line would not."
    )
    tables = [Table("Scores", header, scores, note * bool(result.rows["test"]))]
    if constants := result.constant_rows():
        tables.insert(0, Table(f"Constants of {law}", ["", "value", "standard error"], constants))
    return {
        "target": model.target,
        "extent": result.extent().capitalize(),
        "text": repr(model),
        "typeset": embedded(plots.formula(model), outlines=True),
        "panels": embedded(plots.panels(model, model.shown)),
        "tables": tables,
        "notes": notes,
        "front": Table("", list(columns), list(map(list, others)), labels=3) if len(others) > 1 else None,
    }
