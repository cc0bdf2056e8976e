"""`compare`: works out which runs are missing, has them done, and stores each as it arrives."""

import contextlib
import os
import sys
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from tqdm import tqdm

from deapx.core.errors import check_flag
from deapx.study.plan import check_seeds, plan
from deapx.study.replay import departure, replay_length
from deapx.study.results import Study
from deapx.study.setup import Setup
from deapx.study.store import Store
from deapx.study.workers import PerformAll, check_jobs, workers


def compare(
    problems: Any,
    methods: Any,
    *,
    seeds: int | Iterable[int] = 30,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    replace: bool = False,
    replay: bool = True,
    progress: bool | None = None,
    **shared: Any,
) -> Study:
    """Run every method on every problem with every seed.

    Args:
        problems: A list of problems, or a dict that names them. Each is a name, a problem object, a toolbox, or a
            function that builds one of the last two and is given `seed` if it has that parameter. In a dict, a
            problem may bring settings of its own: `{"dow": {"problem": "dow", "evaluations": 50_000}}`.
        methods: Each method's name and its arguments to `deapx.run`: `algorithm`, `encoding`, `selection`,
            `controller`, `operators`, `plugins`, `initial`, and a budget if it is to have its own. A lone part is
            short for its dict, and a list names them itself: `[Mine(), "rand", "lahc"]`.
        seeds: The seeds, or their number, counting from 0.
        out: The study's folder. Runs that it already holds are not repeated, except those that raised.
        jobs: Local processes; by default one for each core.
        scheduler: A Dask scheduler's address, a Dask client or cluster, or any `concurrent.futures.Executor`.
        replace: Where `out` holds results from other settings, run those set-ups anew and do not refuse.
        replay: Redo one stored run of each set-up, or ten seconds of it, and refuse if it comes out differently.
        progress: Whether to show progress; by default only in a terminal or a notebook.
        **shared: Settings for all methods, above all the budget: `evaluations` (25,000 if there is no other),
            `generations`, `seconds` and `target`.

    Returns:
        The runs that were asked for. On Ctrl-C, the `KeyboardInterrupt` carries the finished ones as `.result`.
    """
    chosen, jobs = check_seeds(seeds), check_jobs(jobs, scheduler)
    setups, store = plan(problems, methods, shared), Store(out)
    try:
        complete([(store, setups)], chosen, jobs, scheduler, replace, replay, progress)
    except KeyboardInterrupt as interrupt:
        vars(interrupt)["result"] = Study(store, [setup.entry(chosen) for setup in setups])
        raise
    study = Study(store, [setup.entry(chosen) for setup in setups])
    if len(failures := study.failures):
        message = f"{len(failures)} of {len(study.runs)} runs failed, the first with {failures.error.iloc[0]}"
        warnings.warn(f"{message}. See study.failures.", RunsFailed, stacklevel=2)
    return study


class RunsFailed(UserWarning):
    """Some runs of a study raised an exception."""


def complete(
    parts: Sequence[tuple[Store, list[Setup]]],
    seeds: Sequence[int],
    jobs: int,
    scheduler: Any,
    replace: bool,
    replay: bool,
    progress: bool | None,
) -> None:
    """Make sure that the stored runs are those of these set-ups, and do the rest."""
    replace, replay = check_flag("replace", replace), check_flag("replay", replay)
    for store, setups in parts:
        for setup in setups:
            setup.key = store.key_of(setup)
        store.check(setups, replace)
    with workers(jobs, scheduler) as perform_all:
        for store, setups in parts:
            if replay:
                _replay(store, setups, replace, perform_all)
            store.register(setups, seeds, replace)
        distinct = {(id(store), setup.key): (store, setup) for store, setups in parts for setup in setups}
        _perform_missing(list(distinct.values()), seeds, perform_all, progress)


def _replay(store: Store, setups: list[Setup], replace: bool, perform_all: PerformAll) -> None:
    stale: set[str] = set()
    while stored := [(setup, record) for setup in setups if (record := store.example(setup.key))]:
        tasks = [(setup.package, record["seed"], replay_length(record)) for setup, record in stored]
        setups, reasons = [], []
        for index, again in perform_all(tasks):
            setup, record = stored[index]
            if how := departure(record, again):
                reasons.append(f"{setup.method} on {setup.problem}: seed {record['seed']} {how}")
                setup.pass_over(stale)
                setups.append(setup)
        if reasons and not replace:
            source = "code or data that has changed since, by an upgrade or in a file that a run opens"
            advice = " If your runs never repeat, as with a measured time, --no-replay (replay=False) trusts them."
            raise store.refusal(source, sorted(reasons), advice)


def _perform_missing(
    setups: list[tuple[Store, Setup]], seeds: Sequence[int], perform_all: PerformAll, progress: bool | None
) -> None:
    """Seed by seed, so that a study that is cut short is still balanced."""
    missing = [(store, setup, seed) for seed in seeds for store, setup in setups if not store.finished(setup.key, seed)]
    results, failed = perform_all([(setup.package, seed) for _, setup, seed in missing]), 0
    with contextlib.closing(results), _bar(len(setups) * len(seeds), len(missing), progress) as bar:
        for index, record in results:
            store, setup, _ = missing[index]
            store.save(setup, record)
            if failed := failed + ("error" in record):
                bar.set_postfix_str(f"{failed:,} failed", refresh=False)
            bar.update()


def _bar(total: int, missing: int, wanted: bool | None) -> tqdm:
    """In a log file, such as a batch job's, it is drawn only every half minute."""
    live = sys.stderr.isatty() or "ipykernel" in sys.modules
    return tqdm(
        total=total,
        initial=total - missing,
        bar_format="{bar:30} {n:,} of {total:,} runs, {remaining} left{postfix}" + "\n" * (not live),
        smoothing=0,
        mininterval=0.5 if live else 30,
        maxinterval=60,
        leave=not live,
        disable=not (missing and (live if wanted is None else wanted)),
    )
