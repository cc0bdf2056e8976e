"""Which of a toolbox's operators a run uses, and how many parents each takes."""

from collections.abc import Iterable, Mapping

from deapx.core.errors import OptionError, check_count
from deapx.core.messages import suggestion
from deapx.core.moves import Move
from deapx.core.protocols import PluginTraits, Toolbox, traits_of
from deapx.core.signatures import required_arguments
from deapx.encodings.base import Operator
from deapx.engine.scorer import unwrapped
from deapx.runner.variation import Variation

# What DEAP's operators take besides their parents.
_SETTINGS = {"alpha", "eta", "expr", "indpb", "low", "mode", "mu", "pset", "sigma", "termpb", "up"}
_NOT_OPERATORS = {"clone", "map", "evaluate", "select", "population", "individual"}


def variations(
    toolbox: Toolbox, operators: Iterable[str] | Mapping[str, int] | None, only_mutations: bool, controller: object
) -> list[Variation]:
    """The operators of a run: those given, or else the toolbox's defaults and any others that the controller names."""
    known = (traits := traits_of(toolbox)).parents
    if operators is None:
        operators = [name for name in traits.operators if hasattr(toolbox, name)]
        if traits.representation is None:
            operators += [name for name, tool in vars(toolbox).items() if isinstance(unwrapped(tool), Move)]
        if only_mutations:
            operators = [*(traits.mutations or (name for name in operators if name != "mate"))]
            if controller is not None and len(operators) < 2:  # give it something to choose from
                operators += [name for name, parents in known.items() if parents == 1]
        named = PluginTraits.of(controller).named_operators
        operators += [name for name in named if hasattr(toolbox, name) and name not in _NOT_OPERATORS]
    if isinstance(operators, str):
        operators = operator_names(operators)
    result = []
    for name in dict.fromkeys(operators):
        if not callable(getattr(toolbox, str(name), None)) or name in _NOT_OPERATORS:
            aliases = known or (alias for alias in vars(toolbox) if alias not in _NOT_OPERATORS)
            raise OptionError(f"The toolbox has no operator {name!r}. {suggestion(str(name), aliases)}")
        parents = operators[name] if isinstance(operators, Mapping) else known.get(name) or _parents(toolbox, name)
        if check_count(f"The number of parents of {name}", parents) > 1 and only_mutations:
            raise OptionError(f"{name} takes {parents} parents, and a hill climber has one solution. Use mutations.")
        result.append(Variation(toolbox, name, parents))
    if not result:
        raise OptionError("There is no operator to breed with. Register `mutate`, or name yours in operators=[...].")
    return result


def operator_names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _parents(toolbox: Toolbox, name: str) -> int:
    """The number of arguments that the operator still needs."""
    function = getattr(toolbox, name)
    if isinstance(operator := unwrapped(function), Operator):
        return operator.parents
    if isinstance(operator, Move):
        return 1
    if name in ("mate", "mutate"):
        return 2 if name == "mate" else 1
    needed = required_arguments(function)
    if not needed:
        raise OptionError(f"Cannot tell how many parents {name} takes. Say so: operators={{{name!r}: 2, ...}}.")
    if len(needed) > 1 and (unbound := [each for each in needed if each in _SETTINGS]):
        raise OptionError(
            f"{name} still needs {', '.join(unbound)}: toolbox.register({name!r}, ..., {unbound[0]}=...)."
        )
    return len(needed)
