"""`deapx list`."""

from typing import Annotated, Any

import typer


def listing(
    kind: Annotated[
        str | None, typer.Argument(help="problems, algorithms, encodings or controllers. All by default.")
    ] = None,
) -> None:
    """List what can be selected by name, with its options.

    Example: deapx list controllers
    """
    import inspect

    from deapx.core.names import KINDS
    from deapx.core.registry import default_registry

    registry = default_registry()
    for each in KINDS if kind is None else [kind.removesuffix("s")]:
        names = registry.names(each)
        print(f"{each.capitalize()}s")
        for name in names:
            factory = registry.factory(each, name)
            summary = " ".join((inspect.getdoc(factory) or "").split("\n\n")[0].split())
            print(f"  {name:<15} {summary}")
            if options := [_option(parameter) for parameter in inspect.signature(factory).parameters.values()]:
                print(f"  {'':<15} options: {', '.join(options)}")
        print()
    for name, reason in registry.broken.items():
        print(f"Broken plugin {name}: {reason}")


def _option(parameter: Any) -> str:
    if parameter.kind == parameter.VAR_KEYWORD:
        return f"<{parameter.name}>"
    shown = isinstance(parameter.default, int | float | str)
    return f"{parameter.name}={str(parameter.default).lower()}" if shown else str(parameter.name)
