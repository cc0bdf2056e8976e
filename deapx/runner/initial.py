"""The individuals that a run starts from."""

from deapx.core.errors import OptionError
from deapx.core.protocols import Individual, Toolbox, traits_of
from deapx.core.signatures import parameters_of, required_arguments
from deapx.runner.numbering import is_numbered


def random_individuals(toolbox: Toolbox, count: int) -> list[Individual]:
    """From `population`, whatever it calls its size, or else from `individual`."""
    if count <= 0:
        return []
    if population := getattr(toolbox, "population", None):
        parameters = parameters_of(population)
        if "n" in parameters or any(each.kind == each.VAR_KEYWORD for each in parameters.values()):
            return list(population(n=count))
        if required_arguments(population):
            return list(population(count))
    if hasattr(toolbox, "individual"):
        return [toolbox.individual() for _ in range(count)]
    if not population:
        raise OptionError("The toolbox cannot make individuals. Register `individual` or `population`.")
    made = list(population())  # its size is bound
    return made[:count] + (random_individuals(toolbox, count - len(made)) if made else [])


def given_individual(toolbox: Toolbox, program: str | Individual) -> Individual:
    """One of `initial`, without a fitness: that may have been earned on another problem."""
    traits = traits_of(toolbox)
    if isinstance(program, str):
        if traits.representation is None:
            raise OptionError("This toolbox cannot read a program from text. Give individuals in `initial`.")
        individual = traits.representation.parse(program)
    elif hasattr(program, "fitness"):
        individual = toolbox.clone(program)
        if is_numbered(individual):
            del individual.uid
    else:
        raise OptionError(f"initial takes programs as text, or individuals with a fitness, not {program!r:.80}.")
    individual.fitness = (traits.fitness or type(individual.fitness))()
    return individual
