"""deapx's own algorithms, selections and controllers. They register as any other package's would."""

import deapx

from .acceptance.automatic import AutomaticHistory
from .acceptance.diversified import DiversifiedLateAcceptance
from .acceptance.late import LateAcceptance
from .acceptance.metropolis import Metropolis
from .acceptance.step_counting import StepCounting
from .algorithms.annealing import Annealing
from .algorithms.easimple import EASimple
from .algorithms.generational import Generational
from .algorithms.lahc import DLAS, LAHC, LAHCS, SCHC
from .algorithms.mu_lambda import MuCommaLambda, MuPlusLambda
from .algorithms.nsga2 import NSGA2
from .controllers.adaptive import Adaptive
from .controllers.credit import Extreme, Gain, Rank, Successes
from .controllers.davis import Davis
from .controllers.fixed import Fixed
from .controllers.ind import Ind
from .controllers.matching import Matching
from .controllers.one_fifth import OneFifth
from .controllers.pop import Pop
from .controllers.pursuit import Pursuit
from .controllers.rand import Rand
from .controllers.tally import Tally
from .controllers.thompson import Thompson
from .controllers.ucb import UCB
from .selection.lexicase import Lexicase
from .selection.tournament import Tournament

__all__ = [
    "DLAS",
    "LAHC",
    "LAHCS",
    "NSGA2",
    "SCHC",
    "UCB",
    "Adaptive",
    "Annealing",
    "AutomaticHistory",
    "Davis",
    "DiversifiedLateAcceptance",
    "EASimple",
    "Extreme",
    "Fixed",
    "Gain",
    "Generational",
    "Ind",
    "LateAcceptance",
    "Lexicase",
    "Matching",
    "Metropolis",
    "MuCommaLambda",
    "MuPlusLambda",
    "OneFifth",
    "Pop",
    "Pursuit",
    "Rand",
    "Rank",
    "StepCounting",
    "Successes",
    "Tally",
    "Thompson",
    "Tournament",
]


@deapx.hookimpl
def deapx_register(registry: deapx.Registry) -> None:
    for algorithm in (Generational, EASimple, LAHC, LAHCS, SCHC, DLAS, Annealing):
        registry.add_algorithm("lahc-s" if algorithm is LAHCS else algorithm.__name__.lower(), algorithm)
    registry.add_algorithm("nsga2", NSGA2)
    registry.add_algorithm("mu-plus-lambda", MuPlusLambda)
    registry.add_algorithm("mu-comma-lambda", MuCommaLambda)
    registry.add_selection("tournament", Tournament)
    registry.add_selection("lexicase", Lexicase)
    for controller in (Fixed, Rand, Pop, Ind, Davis, Matching, Pursuit, UCB, Thompson, Adaptive):
        registry.add_controller(controller.__name__.lower(), controller)
    registry.add_encoding("tree", deapx.TreeGP)
    registry.add_encoding("ge", deapx.GE)
    registry.add_encoding("multitree", deapx.M3GP)
    registry.add_encoding("terms", deapx.Terms)
    registry.add_encoding("permutation", deapx.Permutations)
    registry.replaceable |= {"nsga2", "mu-plus-lambda", "mu-comma-lambda", "annealing", "adaptive", "permutation"}
