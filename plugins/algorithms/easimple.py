import warnings
from dataclasses import dataclass

import deapx

from .generational import Generational

_ONLY_WATCH = (
    "Under easimple, plugins only watch the operators. Give a controller to deapx.eaAdaptive, or as controller=. "
    "Or set run.algorithm.cxpb and run.algorithm.mutpb."
)
_NOT_BOTH = "This controller sets the operators' probabilities, so leave out cxpb and mutpb."


@dataclass(kw_only=True)
class EASimple(Generational):
    """DEAP's eaSimple: neighbours are crossed with chance `cxpb` (0.9), then each is mutated with chance `mutpb` (0.1).

    Of several crossovers, or several mutations, it draws one evenly. A plugin or controller may change both chances on
    `run.algorithm`. While a run has a controller and neither chance is set, it applies one operator to each child.
    """

    cxpb: float | None = None
    mutpb: float | None = None
    elite: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_chances()

    def check_chances(self) -> None:
        for name in ("cxpb", "mutpb"):
            if getattr(self, name) is not None:
                deapx.check_probability(name, getattr(self, name))

    def start(self, run: deapx.Run) -> None:
        if self.is_independent(run):
            self.stages(run)
            if any(map(_is_built_in_controller, run.plugins)):
                raise deapx.OptionError(_ONLY_WATCH)
            if _is_built_in_controller(run.controller):
                raise deapx.OptionError(_NOT_BOTH)
        super().start(run)

    def is_independent(self, run: deapx.Run) -> bool:
        return run.controller is None or (self.cxpb, self.mutpb) != (None, None)

    def step(self, run: deapx.Run) -> None:
        self.check_chances()  # a plugin may have changed them
        self.check_tournament()
        if not self.is_independent(run):
            super().step(run)
            return
        is_steered = run.is_steered and len(set(run.probabilities.values())) > 1
        if hasattr(run.controller, "deapx_choose_operator") or (is_steered and run.controller is not None):
            raise deapx.OptionError(_NOT_BOTH)
        if is_steered:
            warnings.warn(_ONLY_WATCH, stacklevel=1)
        offspring = run.select(places := len(run.population) - self.elite, self.tournament)
        if self.elite:  # a `select` that rounds up must not make the population grow by its elites
            del offspring[places:]
        births: list[deapx.Birth | None] = [None] * len(offspring)
        for group, chance, operators in self.stages(run):
            for place in range(0, len(offspring) - group + 1, group):
                if run.random.random() < chance:
                    operator = run.random.choice(operators) if len(operators) > 1 else operators[0]
                    for birth in run.apply(operator, offspring[place : place + group]):
                        if earlier := births[place]:
                            birth.follow(earlier)
                        births[place], offspring[place] = birth, birth.child
                        place += 1
        run.evaluate(births=filter(None, births))
        offspring = [each if birth else run.toolbox.clone(each) for each, birth in zip(offspring, births, strict=True)]
        run.population = run.pruned(self.survival(run).survivors(run, offspring))

    def stages(self, run: deapx.Run) -> list[tuple[int, float, list[str]]]:
        """Crossover, then mutation: the number of parents, the chance and the operators. Logs the chances."""
        if max(run.parents.values()) > 2:
            raise deapx.OptionError("easimple crosses pairs. For operators with more parents, use generational.")
        stages = []
        for group, given, default in (2, self.cxpb, 0.9), (1, self.mutpb, 0.1):
            chance = default if given is None else given
            operators = [name for name, parents in run.parents.items() if parents == group]
            if operators or not chance:  # DEAP draws for a stage that never happens, too
                run.log(**{f"p_{name}": chance / len(operators) for name in operators})
                stages.append((group, chance, operators))
        return stages


def _is_built_in_controller(plugin: object) -> bool:
    registry = deapx.default_registry()
    controllers = [registry.factory("controller", name) for name in registry.names("controller")]
    return type(plugin) in controllers and type(plugin).__module__.startswith("deapx_plugins.")
