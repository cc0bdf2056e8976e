"""The whole plugin contract.

A plugin is any object, or module, with some of these functions marked by `@deapx.hookimpl`. It may leave out
arguments that it does not need. The controller is called first, then the other plugins in the order given.
"""

from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    from deapx.core.names import Names
    from deapx.core.run import Birth, RunState

hookspec = pluggy.HookspecMarker("deapx")
hookimpl = pluggy.HookimplMarker("deapx")


@hookspec
def deapx_register(registry: "Names") -> None:
    """Called once, on each package in the entry-point group `deapx`, to add its names. Nothing joins a run by this."""


@hookspec
def deapx_run_start(run: "RunState") -> None:
    """Before the first evaluation. Set up all state here, so that one plugin object can serve several runs."""


@hookspec(firstresult=True)
def deapx_choose_operator(run: "RunState", parent: Any) -> str | None:
    """Before each breeding. The first name returned is used; if there is none, `run.probabilities` decides."""


@hookspec
def deapx_after_offspring(run: "RunState", birth: "Birth") -> None:
    """Once a child is evaluated, before the next operator is chosen. With it, children are evaluated one at a time."""


@hookspec
def deapx_after_generation(run: "RunState") -> None:
    """After each whole generation, the initial one included. Its row is already in `run.logbook`."""


@hookspec
def deapx_run_end(run: "RunState") -> None:
    """At the end, whatever stopped the run. `run.stop_reason` says what did."""


HOOKS = [name for name in list(globals()) if name.startswith("deapx_")]
