import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import deapx

from toys import (
    ALGORITHMS,
    Births,
    hooked,
    onemax,
    trace,
)

SMALL = ALGORITHMS["generational"]


def test_hooks_fire_in_order_with_the_controller_first():
    events = []

    class Recorder:
        def __init__(self, name):
            self.name = name

        @deapx.hookimpl
        def deapx_run_start(self, run):
            events.append(f"{self.name} start {run.evaluations}")

        @deapx.hookimpl
        def deapx_choose_operator(self, parent):
            events.append(f"{self.name} choose")
            return "mutate" if self.name == "a" else None

        @deapx.hookimpl
        def deapx_after_offspring(self, birth):
            events.append(f"{self.name} {birth.operator}")

        @deapx.hookimpl
        def deapx_after_generation(self, run):
            events.append(f"{self.name} generation {run.generation}")
            run.log(**{self.name: len(run.births)})

        @deapx.hookimpl
        def deapx_run_end(self, run):
            events.append(f"{self.name} end {run.stop_reason}")

    options = {"controller": Recorder("c"), "plugins": [Recorder("a"), Recorder("b")], "generations": 1}
    assert deapx.run(onemax(), "generational:population=3", **options).logbook.select("b") == [0, 2]

    def each(event):
        return [f"{name} {event}" for name in "cab"]

    birth = ["c choose", "a choose", *each("mutate")]
    assert events == each("start 0") + each("generation 0") + 2 * birth + each("generation 1") + each("end generations")


@pytest.mark.parametrize(
    "weights", [{"mate": -1, "mutate": 2}, {"mate": math.nan}, [0, 0], {"mutat": 1}, [1], [1, math.inf], ["a", 1], None]
)
def test_bad_weights_are_an_error_that_names_the_plugin(weights):
    def assign(self, run):
        run.probabilities = weights

    with pytest.raises(deapx.PluginError, match="Mine set the probabilities"):
        deapx.run(onemax(), SMALL, controller=hooked("deapx_after_generation", assign))


def test_weights_may_be_a_dict_an_array_or_an_edit_in_place():
    def as_dict(self, run):
        run.probabilities = {"mutate": 3, "mate": 1}

    def as_array(self, run):
        run.probabilities = np.array([1, 3])

    def in_place(self, run):
        run.probabilities["mutate"] *= 3

    runs = [
        deapx.run(onemax(), SMALL, controller=hooked("deapx_run_start", each), generations=2, seed=1)
        for each in (as_dict, as_array, in_place)
    ]
    assert [result.logbook[-1]["p_mutate"] for result in runs] == [0.75] * 3
    assert runs[0].population == runs[1].population == runs[2].population


@pytest.mark.parametrize(
    ("plugin", "message"),
    [
        (hooked("deapx_after_generaton", lambda self, run: None), "Did you mean 'deapx_after_generation'"),
        (hooked("after_generation", lambda self, run: None), "Did you mean 'deapx_after_generation'"),
        (type("Mine", (), {"deapx_run_end": lambda self: None})(), "Put @deapx.hookimpl"),
        (type("Mine", (), {"deap_run_end": lambda self: None})(), "Did you mean 'deapx_run_end'"),
        (hooked("deapx_run_end", lambda self, result: None), "result"),
        (hooked("deapx_choose_operator", lambda self: "mutant"), "Mine chose 'mutant'.*Did you mean 'mutate'"),
        (object(), "has no hooks"),
        (Births, r"Pass an instance: Births\(\)"),
    ],
)
def test_a_plugin_that_would_not_work_is_an_error(plugin, message):
    with pytest.raises(deapx.PluginError, match=message):
        deapx.run(onemax(), SMALL, plugins=[plugin], generations=1)


def test_a_chooser_sees_the_same_run_with_and_without_batches():
    def choose(self, run):
        return run.operators[(run.evaluations + sum(birth.improved for birth in run.births) + run.best.uid) % 2]

    runs = [
        deapx.run(
            "quartic",
            SMALL,
            controller=hooked("deapx_choose_operator", choose),
            seed=1,
            evaluations=200,
            plugins=plugins,
        )
        for plugins in ([], [Births()])
    ]
    assert trace(runs[0]) == trace(runs[1])


def test_weights_in_a_series_go_by_name_and_a_dict_that_is_held_stays_live():
    series = hooked(
        "deapx_run_start", lambda self, run: setattr(run, "probabilities", pd.Series({"mutate": 1, "mate": 0}))
    )
    assert deapx.run(onemax(), SMALL, controller=series, generations=1).logbook[1]["p_mate"] == 0

    def halve(self, run):
        self.held = getattr(self, "held", run.probabilities)
        self.held["mate"] /= 2

    logbook = deapx.run(onemax(), SMALL, controller=hooked("deapx_after_generation", halve), generations=3).logbook
    assert logbook.select("p_mate") == pytest.approx([1 / 2, 1 / 3, 1 / 5, 1 / 9])


def test_a_controllers_slips_are_never_silent():
    with pytest.raises(deapx.PluginError, match="Assign them"):
        deapx.run(onemax(), SMALL, controller=hooked("deapx_after_generation", lambda self: {"mate": 1}))
    with pytest.raises(AttributeError, match="probs"):
        deapx.run(onemax(), SMALL, controller=hooked("deapx_run_start", lambda self, run: setattr(run, "probs", {})))
    with pytest.raises(deapx.PluginError, match="must be self"):
        deapx.run(onemax(), SMALL, controller=hooked("deapx_run_start", lambda run: None))
    with pytest.raises(deapx.OptionError, match="algorithm, as in 'generational:population=9'"):
        deapx.run(onemax(), population=9)
    with pytest.raises(deapx.OptionError, match="It is a controller"):
        deapx.run(onemax(), "pop")


@dataclass
class Forms:
    """Hooks in the forms that pluggy documents. Two of these are equal."""

    seen: list

    @deapx.hookimpl(wrapper=True)
    def deapx_after_generation(self):
        yield

    @deapx.hookimpl(wrapper=True)
    def deapx_choose_operator(self):
        return (yield) or "mutate"

    @deapx.hookimpl
    def deapx_after_offspring(self, birth, run=None):
        self.seen.append((birth.operator, run is not None))

    @deapx.hookimpl(optionalhook=True)
    def deapx_of_a_later_release(self, unknown):
        raise AssertionError

    @deapx.hookimpl(specname="deapx_run_end", trylast=True)
    def a(self):
        self.seen.append("last")

    @deapx.hookimpl(specname="deapx_run_end", tryfirst=True)
    def b(self):
        self.seen.append("first")

    @property
    def not_ready(self):
        raise AssertionError


@pytest.mark.parametrize("count", [1, 2])
def test_hooks_behave_as_pluggy_documents(count):
    seen = []
    deapx.run(onemax(), "generational:population=2", generations=1, plugins=[Forms(seen) for _ in range(count)])
    assert seen == [("mutate", True)] * count + ["first"] * count + ["last"] * count


async def awaited(self):
    pass


@pytest.mark.parametrize(
    ("hook", "message"),
    [(lambda self: (yield), "wrapper=True"), (awaited, "async"), (lambda self, *, run: 0, "keyword")],
)
def test_a_hook_that_pluggy_would_not_run_is_an_error(hook, message):
    with pytest.raises(deapx.PluginError, match=message):
        deapx.run(onemax(), SMALL, plugins=[hooked("deapx_after_generation", hook)], generations=1)


def test_logged_columns_are_printed():
    logger = hooked("deapx_after_generation", lambda self, run: run.log(diversity=0.125))
    assert str(deapx.run(onemax(), SMALL, plugins=[logger], generations=1).logbook).split()[5::6] == [
        "diversity",
        "0.125",
        "0.125",
    ]
