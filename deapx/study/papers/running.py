"""Runs a paper's experiments."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from deapx.core.errors import StorageError, check_choice
from deapx.persistence.files import user_path, write_file
from deapx.study.compare import complete
from deapx.study.data import MARKER
from deapx.study.papers.outcome import PAPERS, Reproduction, folder_of
from deapx.study.plan import check_seeds, plan
from deapx.study.setup import Setup
from deapx.study.store import FORMAT, Store, read_versioned
from deapx.study.workers import check_jobs


def reproduce(
    name: str,
    *,
    quick: bool = False,
    seeds: int | Iterable[int] | None = None,
    experiments: Sequence[str] = (),
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    replace: bool = False,
    replay: bool = True,
    progress: bool | None = None,
) -> Reproduction:
    """Run "lahc", "operators" or "lahc-trees", or whatever of it `out` still lacks.

    The full form has 30 seeds. The quick one has 3 and tiny budgets: it shows the machinery and judges no claim.
    The other arguments are those of `compare`.
    """
    paper = PAPERS[check_choice("reproduction", name, PAPERS)]
    known = [experiment.name for experiment in paper.experiments]
    wanted = [check_choice("experiment", str(number), known) for number in experiments] or known
    chosen, jobs = check_seeds((3 if quick else 30) if seeds is None else seeds), check_jobs(jobs, scheduler)
    folder = default_folder(name, quick) if out is None else user_path(out)
    marker = {"format": FORMAT, "name": name, "quick": quick}
    if (folder / MARKER).exists() and read_versioned(folder / MARKER) | {"format": FORMAT} != marker:
        raise StorageError(f"{folder} holds another reproduction, or this one's other form. Choose another folder.")

    parts = []
    for experiment in (experiment for experiment in paper.experiments if experiment.name in wanted):
        setups = []
        for problem in experiment.problems:
            settings, methods = experiment.design(problem, quick)
            setups += plan({problem: settings}, methods, {})
        parts.append((Store(folder_of(folder, paper, experiment)), setups))
    write_file(folder / MARKER, json.dumps(marker), inside=folder)
    if paper.borrows:
        _borrow(Store(folder.resolve().parent / default_folder(paper.borrows, quick).name), *parts[0], chosen)
    complete(parts, chosen, jobs, scheduler, replace, replay, progress)
    return Reproduction(folder)


def default_folder(name: str, quick: bool) -> Path:
    return Path("results", name + "-quick" * quick)


def _borrow(lender: Store, store: Store, setups: list[Setup], seeds: list[int]) -> None:
    """Copy the runs that a neighbouring study has done with the very same settings. They are replayed as any others."""
    for setup in setups:
        theirs, setup.key = lender.key_of(setup), store.key_of(setup)
        if lender.example(theirs) and not store.example(setup.key):
            for seed in (seed for seed in seeds if lender.finished(theirs, seed)):
                store.save(setup, lender.record(theirs, seed) or {})
