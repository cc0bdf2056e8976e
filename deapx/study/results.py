"""`Study`: the runs of a comparison, with its verdict, figures and report, whose libraries load when needed."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from deapx.core.errors import StorageError
from deapx.persistence.files import write_file
from deapx.study.data import StudyData
from deapx.study.store import MANIFEST, Store

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Study(StudyData):
    """What `deapx.compare` returns and `Study.load` reads.

    Where a method takes `on`, that is "test", "train" or "hypervolume". Without test rows a problem is judged on
    training, and a toolbox with several objectives by the hypervolume.
    """

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "Study":
        """All that a study folder holds so far. It may be read while the study is running."""
        store = Store(folder)
        if not store.entries:
            inside = ", ".join(str(path.parent) for path in sorted(Path(folder).glob(f"*/{MANIFEST}")))
            mend = f"Choose from: {inside}." if inside else "Give the folder that was `out` to `compare`."
            raise StorageError(f"{folder} is not a study: it has no {MANIFEST}. {mend}")
        return cls(store, store.entries)

    def verdict(self, on: str = "test") -> str:
        """The outcome in plain words."""
        from deapx.study.report.verdict import verdict

        return str(verdict(self, on))

    def figure(self, kind: str = "boxes", problem: str | None = None, on: str = "test") -> "Figure":
        """A matplotlib figure.

        Of one problem: "boxes", "sweep", "convergence", "probabilities", "fronts" or "log". Of all: "ranks" or
        "critical-difference".
        """
        from deapx.study.report import figures

        return figures.draw(self, kind, problem or self.problems[0], on)

    def latex(self, on: str = "test") -> str:
        """The medians and quartiles as a LaTeX table, for the booktabs package."""
        from deapx.pages import markup
        from deapx.study.report import tables

        return markup.latex(tables.medians(self, self.side(on)))

    def export(self, folder: str | os.PathLike[str] | None = None) -> list[Path]:
        """Write the runs and every table as CSV, and the tables as LaTeX too; by default into the study's `tables`."""
        from deapx.study.report import tables

        home = self.folder or Path()
        return tables.export(self, *((home / "tables", home) if folder is None else (Path(folder), Path(folder))))

    def report(self, path: str | os.PathLike[str] | None = None, on: str = "test") -> Path:
        """Write one self-contained HTML page, by default `report.html` in the study's folder."""
        from deapx.study.report import page

        home = self.folder or Path()
        return write_file(path or home / "report.html", page.report(self, on), inside=None if path else home)

    def __repr__(self) -> str:
        from deapx.study.report import terminal

        return terminal.plain(terminal.summary(self))

    def _repr_html_(self) -> str:
        from deapx.study.report import page

        return page.fragment(self)
