"""What a package adds its plugins' names to."""

from collections.abc import Callable
from typing import Any

from deapx.core.errors import PluginError
from deapx.core.specs import parse_spec

KINDS = ("problem", "algorithm", "encoding", "selection", "controller")
Factory = Callable[..., Any]


class Names:
    """A factory is a class or function whose keyword arguments are the options."""

    def __init__(self) -> None:
        self._factories: dict[str, dict[str, Factory]] = {kind: {} for kind in KINDS}
        self.replaceable: set[str] = set()
        """Names so common that a package which is loaded later may take them for its own."""

    def add_problem(self, name: str, factory: Factory) -> None:
        """If the factory has an option `seed`, it defaults to the run's."""
        self._add("problem", name, factory)

    def add_algorithm(self, name: str, factory: Factory) -> None:
        self._add("algorithm", name, factory)

    def add_encoding(self, name: str, factory: Factory) -> None:
        self._add("encoding", name, factory)

    def add_selection(self, name: str, factory: Factory) -> None:
        self._add("selection", name, factory)

    def add_controller(self, name: str, factory: Factory) -> None:
        self._add("controller", name, factory)

    def _add(self, kind: str, name: str, factory: Factory) -> None:
        if not callable(factory) or parse_spec(name) != (name, {}):
            raise PluginError(f"add_{kind} takes a name without colons and a class or function, not {name!r}.")
        if name in self.replaceable:
            self.replaceable.remove(name)
            self._factories[kind].pop(name, None)
        if self._factories[kind].setdefault(name, factory) is not factory:
            raise PluginError(f"There is already a {kind} named {name!r}.")
