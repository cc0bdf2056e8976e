"""Connects plugins to the hooks. One whose hooks would not be called as it is written is an error."""

import difflib
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import pluggy

from deapx.core import hookspecs
from deapx.core.errors import PluginError
from deapx.core.hookspecs import HOOKS
from deapx.core.messages import plugin_name, suggestion


class _Hooks:
    """A plugin's hooks alone. pluggy would take two plugins that are equal, as dataclasses can be, for one."""

    def __init__(self, plugin: object, names: list[str]) -> None:
        self.plugin = plugin
        vars(self).update({f"hook {name}": getattr(plugin, name) for name in names})


class _Manager(pluggy.PluginManager):
    def parse_hookimpl_opts(self, plugin: Any, name: str) -> Any:
        marks: Any = super().parse_hookimpl_opts(plugin, name)
        return marks and marks | {"specname": marks.get("specname") or name.removeprefix("hook ")}


def connect(plugins: Sequence[object]) -> pluggy.HookRelay:
    """Hooks that call these plugins in order."""
    manager = _Manager("deapx")
    manager.add_hookspecs(hookspecs)
    for position, plugin in reversed(list(enumerate(plugins))):  # pluggy calls the last one first
        if any(plugin is earlier for earlier in plugins[:position]):
            raise PluginError(f"One {plugin_name(plugin)} is given twice, so its hooks would be called twice.")
        try:
            manager.register(_Hooks(plugin, _hooks_of(manager, plugin)), f"{plugin_name(plugin)} {position + 1}")
        except pluggy.PluginValidationError as error:
            raise PluginError(f"{plugin_name(plugin)} cannot be used: {error}") from None
    return manager.hook


def implementers(hook: pluggy.HookCaller) -> list[object]:
    """The plugins that have a hook."""
    return [vars(implementation.plugin)["plugin"] for implementation in hook.get_hookimpls()]


def caller(hook: pluggy.HookCaller, argument: str) -> Callable[[Any, Any], Any] | None:
    """A hook that fires for every child, as a function of the run and one more argument. None if nobody has it.

    A lone implementation is called without pluggy, whose dispatch would cost a tenth of a birth.
    """
    if not (implementations := hook.get_hookimpls()):
        return None
    first, *others = implementations
    if not (others or first.wrapper or first.hookwrapper or first.kwargnames):
        function = first.function
        if first.argnames == ("run", argument):
            return function
        if first.argnames == (argument,):
            return lambda run, value: function(value)
    return lambda run, value: hook(run=run, **{argument: value})


def _hooks_of(manager: pluggy.PluginManager, plugin: object) -> list[str]:
    owner, found = plugin_name(plugin), []
    if isinstance(plugin, type):
        raise PluginError(f"{owner} is a class. Pass an instance: {owner}().")
    for name in dir(plugin):
        member = inspect.getattr_static(plugin, name, None)
        if not (callable(member) or isinstance(member, classmethod)):
            continue
        marks = manager.parse_hookimpl_opts(plugin, name)
        if marks is not None and (marks["specname"] in HOOKS or marks.get("optionalhook")):
            is_method = inspect.isfunction(member) and name not in getattr(plugin, "__dict__", ())
            if is_method and list(inspect.signature(member).parameters)[:1] in ([], ["run"], ["birth"], ["parent"]):
                raise PluginError(f"{owner}.{name} is a method, so its first argument must be self.")
            _check_callable(f"{owner}.{name}", getattr(plugin, name), marks.get("wrapper") or marks.get("hookwrapper"))
            found.append(name)
        elif name in HOOKS:
            raise PluginError(f"{owner}.{name} would never be called. Put @deapx.hookimpl above it.")
        elif marks is not None or (inspect.isroutine(member) and _looks_like_a_hook(name)):
            raise PluginError(f"{owner}.{name} is not a hook. {suggestion(name, HOOKS)}")
    if not found:
        raise PluginError(f"{owner} has no hooks. Mark with @deapx.hookimpl one of: {', '.join(HOOKS)}.")
    return found


def _looks_like_a_hook(name: str) -> bool:
    return name.startswith("deapx_") or (name[0] != "_" and bool(difflib.get_close_matches(name, HOOKS, cutoff=0.9)))


def _check_callable(name: str, hook: Callable[..., Any], is_wrapper: object) -> None:
    if inspect.iscoroutinefunction(hook) or inspect.isasyncgenfunction(hook):
        raise PluginError(f"{name} is async, so its body would never run. Hooks are plain functions.")
    if inspect.isgeneratorfunction(hook) and not is_wrapper:
        raise PluginError(f"{name} yields, so its body would never run. Mark it @deapx.hookimpl(wrapper=True).")
    for each in inspect.signature(hook).parameters.values():
        if each.kind == each.KEYWORD_ONLY and each.default is each.empty:
            raise PluginError(f"{name} takes {each.name} by keyword only, which pluggy cannot do. Remove the *.")
