"""Trees that remember their engine program."""

from collections.abc import Callable
from typing import Any, Self

from deap import gp

from deapx.encodings.base import copy_attributes
from deapx.engine.language import Language


class Tree(gp.PrimitiveTree):  # type: ignore[misc]
    """A `gp.PrimitiveTree` that carries its `code` in a `language`, and drops it whenever the list is edited.

    Trees share their nodes, as in DEAP. To change a constant, replace its node rather than set the node's value.
    """

    __slots__ = ("code", "fitness", "language", "uid")
    __init__ = list.__init__

    def keep_code(self, language: Language, code: bytes) -> None:
        self.language: Language | None = language
        self.code = code

    def __deepcopy__(self, memo: object) -> Self:
        duplicate = list.__new__(type(self))
        list.extend(duplicate, self)
        if language := getattr(self, "language", None):
            duplicate.language, duplicate.code = language, self.code
        copy_attributes(self, duplicate)
        return duplicate

    def __getstate__(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return dict(vars(self)), {name: getattr(self, name) for name in ("fitness", "uid") if hasattr(self, name)}


def _dropping_code(edit: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: Tree, *arguments: Any, **options: Any) -> Any:
        self.language = None
        return edit(self, *arguments, **options)

    return method


_EDITS = "__setitem__ __delitem__ __iadd__ __imul__ append clear extend insert pop remove reverse sort"
for _edit in _EDITS.split():
    setattr(Tree, _edit, _dropping_code(getattr(gp.PrimitiveTree, _edit)))
