"""The whole plugin contract.

A plugin is any object, or module, with some of these functions marked by `@deapx.hookimpl`. It may leave out
arguments that it does not need. The controller is called first, then the other plugins in the order given.
"""

import difflib
import inspect
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import pluggy

from deapx.core.errors import PluginError
from deapx.core.messages import suggestion

if TYPE_CHECKING:
    from deapx.core.registry import Registry
    from deapx.runner.state import Run
    from deapx.runner.variation import Birth

hookspec = pluggy.HookspecMarker("deapx")
hookimpl = pluggy.HookimplMarker("deapx")


@hookspec
def deapx_register(registry: "Registry") -> None:
    """Called once, on each package in the entry-point group `deapx`, to add its names. Nothing joins a run by this."""


@hookspec
def deapx_run_start(run: "Run") -> None:
    """Before the first evaluation. Set up all state here, so that one plugin object can serve several runs."""


@hookspec(firstresult=True)
def deapx_choose_operator(run: "Run", parent: Any) -> str | None:
    """Before each breeding. The first name returned is used; if there is none, `run.probabilities` decides."""


@hookspec
def deapx_after_offspring(run: "Run", birth: "Birth") -> None:
    """Once a child is evaluated, before the next operator is chosen. With it, children are evaluated one at a time."""


@hookspec
def deapx_after_generation(run: "Run") -> None:
    """After each whole generation, the initial one included. Its row is already in `run.logbook`."""


@hookspec
def deapx_run_end(run: "Run") -> None:
    """At the end, whatever stopped the run. `run.stop_reason` says what did."""


HOOKS = [name for name in list(globals()) if name.startswith("deapx_")]


def plugin_name(plugin: object) -> str:
    return getattr(plugin, "__name__", type(plugin).__name__)


def connect(plugins: Sequence[object]) -> pluggy.PluginManager:
    """A manager that calls these plugins in order. One whose hooks would not be called as written is an error."""
    manager = pluggy.PluginManager("deapx")
    manager.add_hookspecs(sys.modules[__name__])
    for position, plugin in reversed(list(enumerate(plugins))):  # pluggy calls the last one first
        _check_names(manager, plugin)
        try:
            manager.register(plugin, f"{plugin_name(plugin)} (plugin {position + 1})")
        except (pluggy.PluginValidationError, ValueError) as error:
            raise PluginError(f"{plugin_name(plugin)} cannot be used: {error}") from None
    return manager


def caller(hook: pluggy.HookCaller, argument: str) -> Callable[[Any, Any], Any] | None:
    """A hook that fires for every child, as a function of the run and one more argument. None if nobody has it.

    A lone implementation is called without pluggy, whose dispatch would cost a tenth of a birth.
    """
    implementations = hook.get_hookimpls()
    if len(implementations) == 1 and not (implementations[0].wrapper or implementations[0].hookwrapper):
        function, names = implementations[0].function, implementations[0].argnames
        if names == ("run", argument):
            return function
        if names == (argument,):
            return lambda run, value: function(value)
    return (lambda run, value: hook(run=run, **{argument: value})) if implementations else None


def _check_names(manager: pluggy.PluginManager, plugin: object) -> None:
    owner, hooks = plugin_name(plugin), 0
    if isinstance(plugin, type):
        raise PluginError(f"{owner} is a class. Pass an instance: {owner}().")
    for name in dir(plugin):
        member = inspect.getattr_static(plugin, name, None)
        if name.startswith("_") or not inspect.isroutine(member):
            continue
        marks = manager.parse_hookimpl_opts(plugin, name)
        if marks is not None and (marks.get("specname") or name) in HOOKS:
            hooks += 1
            takes = list(inspect.signature(member).parameters) if inspect.isfunction(member) else ["self"]
            if name not in getattr(plugin, "__dict__", ()) and takes[:1] in ([], ["run"], ["birth"], ["parent"]):
                raise PluginError(f"{owner}.{name} is a method, so its first argument must be self.")
        elif name in HOOKS:
            raise PluginError(f"{owner}.{name} would never be called. Put @deapx.hookimpl above it.")
        elif marks is not None or name.startswith("deapx_") or difflib.get_close_matches(name, HOOKS, cutoff=0.9):
            raise PluginError(f"{owner}.{name} is not a hook. {suggestion(name, HOOKS)}")
    if not hooks:
        raise PluginError(f"{owner} has no hooks. Mark with @deapx.hookimpl one of: {', '.join(HOOKS)}.")
