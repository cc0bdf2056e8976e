"""Names for problems, algorithms, encodings and controllers, gathered from entry points."""

import functools
import hashlib
import importlib.machinery
import importlib.metadata
import importlib.util
import inspect
import os
import sys
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any

from deapx.core.errors import OptionError, check_choice
from deapx.core.hooks import connect
from deapx.core.messages import suggestion
from deapx.core.names import KINDS, Factory, Names
from deapx.core.specs import is_table, parse_spec


class Registry(Names):
    """The names of all installed plugins, and the objects that they stand for."""

    def __init__(self) -> None:
        super().__init__()
        self.broken: dict[str, str] = {}
        """Installed plugins that could not be loaded, with the reason."""

    def load(self, entry_point: importlib.metadata.EntryPoint) -> None:
        """Add an installed plugin's names, all or none. If it is broken, the others still work."""
        before = {kind: dict(factories) for kind, factories in self._factories.items()}
        try:
            plugin = entry_point.load()
            connect([plugin() if isinstance(plugin, type) else plugin]).deapx_register(registry=self)
        except (Exception, SystemExit) as error:
            self._factories = before
            name = f"{entry_point.name} ({entry_point.value})"
            self.broken[name] = f"{type(error).__name__}: {error}"
            warnings.warn(f"The deapx plugin {name} is broken and left out. {self.broken[name]}", stacklevel=1)

    def names(self, kind: str) -> list[str]:
        return list(self._factories[check_choice("kind", kind, KINDS)])

    def factory(self, kind: str, name: str) -> Factory:
        """What is registered under a name, or what `file.py:Name` defines."""
        if ".py:" in name:
            return _from_file(*name.rsplit(":", 1))
        if name in self.names(kind):
            return self._factories[kind][name]
        hint = f"Name the class too: {name}:Name." if name.endswith(".py") else suggestion(name, self.names(kind))
        if others := [other for other in KINDS if name in self._factories[other]]:
            hint = f"It is {'an' if others[0][0] in 'ae' else 'a'} {others[0]}: give it as that."
        elif name.endswith("bnf"):
            hint = f"For a grammar, the encoding is ge:grammar={name}."
        broken = "".join(f" The plugin {plugin} is broken: {reason}" for plugin, reason in self.broken.items())
        raise OptionError(f"Unknown {kind} {name!r}. {hint}{broken}")

    def home_of(self, option: str, value: object) -> str | None:
        """For one who gave an option by itself: a sentence on whose option it is."""
        for kind in (*KINDS[1:], KINDS[0]):
            for name, factory in self._factories[kind].items():
                if option in inspect.signature(factory).parameters:
                    return f"It is an option of the {kind}, as in '{name}:{option}={value}'."
        return None

    def create(self, kind: str, spec: Any, **defaults: Any) -> Any:
        """The object for a spec, a class, or a function that builds a problem. Any other object is returned as it is.

        `defaults` fill in those options that the factory has and the spec does not give.
        """
        factory = self.bind(kind, spec, **defaults)
        return spec if factory is None else factory()

    def bind(self, kind: str, spec: Any, **defaults: Any) -> functools.partial[Any] | None:
        """The factory that `create` calls, with its options checked. None for an object that needs no making."""
        if isinstance(spec, str | os.PathLike):
            name, options = parse_spec(os.fspath(spec))
            if kind == "problem" and is_table(name):
                name, options = "table", {"path": name, **options}
            factory = self.factory(kind, name)
        elif isinstance(spec, type) or (kind == "problem" and inspect.isfunction(spec)):
            name, options, factory = spec.__name__, {}, spec
        else:
            return None
        if not callable(factory):  # an object that a file defines
            factory = functools.partial(lambda made: made, factory)
        parameters = inspect.signature(factory).parameters
        named = [
            key for key, known in parameters.items() if known.kind not in (known.VAR_KEYWORD, known.VAR_POSITIONAL)
        ]
        if not any(known.kind == known.VAR_KEYWORD for known in parameters.values()):
            for key in options.keys() - named:
                raise OptionError(f"The {kind} {name} has no option {key!r}. {suggestion(key, named)}")
        options = {key: value for key, value in defaults.items() if key in named} | options
        for key in named:
            if key not in options and parameters[key].default is inspect.Parameter.empty:
                raise OptionError(f"The {kind} {name} needs the option {key}: write {name}:{key}=VALUE.")
        return functools.partial(factory, **options)


@functools.cache
def default_registry(*, installed: bool = True) -> Registry:
    """deapx's own plugins, then every `installed` one unless DEAPX_NO_AUTOLOAD is set."""
    registry = Registry()
    own = list(importlib.metadata.distribution("deapx").entry_points.select(group="deapx"))
    wanted = installed and not os.environ.get("DEAPX_NO_AUTOLOAD")
    others = importlib.metadata.entry_points(group="deapx") if wanted else ()
    for entry_point in {point.value: point for point in (*own, *others)}.values():
        registry.load(entry_point)
    return registry


def _from_file(file: str, name: str) -> Factory:
    path = Path(os.path.expanduser(file)).absolute()
    if not os.path.isfile(path):
        raise OptionError(f"There is no file {file[:200]} to take {name} from.")
    module = _module(path, path.read_bytes())
    if not hasattr(module, name):
        defined = [key for key, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__]
        raise OptionError(f"{file} does not define {name!r}. {suggestion(name, defined)}")
    factory: Factory = getattr(module, name)
    return factory


class _FreshLoader(importlib.machinery.SourceFileLoader):
    def path_stats(self, path: str) -> Any:
        raise OSError  # turns the bytecode cache off: it misses an edit of equal length within the same second


@functools.cache
def _module(path: Path, source: bytes) -> ModuleType:
    """The file is run once for each content that it has."""
    name = f"{path.stem}_{hashlib.sha256(source).hexdigest()[:8]}".replace(".", "_")
    loader = _FreshLoader(name, str(path))
    spec: Any = importlib.util.spec_from_file_location(name, path, loader=loader)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.parent))  # as a script would, it may import its neighbours
    loader.exec_module(module)
    return module
