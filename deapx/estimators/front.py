"""The front of accuracy against size."""

from deapx.core.display import html_table
from deapx.estimators import export
from deapx.estimators.model import SymbolicModel
from deapx.estimators.names import text_name


class Front(list[SymbolicModel]):
    """Models from the shortest to the longest."""

    def _rows(self) -> list[tuple[str, str, str]]:
        header = "size", "accuracy" if self and self[0].classes else "R²", "formula"
        return [header, *((str(each.size), f"{each.train:z.6f}", _summary(each)) for each in self)]

    def __repr__(self) -> str:
        return "\n".join(export.wrapped(f"{size:>4}  {score:<9}  {text}", 17) for size, score, text in self._rows())

    def _repr_html_(self) -> str:
        return html_table(self._rows())


def _summary(model: SymbolicModel) -> str:
    if len(model.outputs) == 1:
        return model.formula
    return f"{len(model.outputs)} scores in: {', '.join(map(text_name, model.variables)) or 'no column'}"
