"""deapx's own algorithms, selections and controllers. They register as any other package's would."""

import deapx

from .acceptance.diversified import DiversifiedLateAcceptance
from .acceptance.late import LateAcceptance
from .acceptance.step_counting import StepCounting
from .algorithms.easimple import EASimple
from .algorithms.generational import Generational
from .algorithms.lahc import DLAS, LAHC, LAHCS, SCHC
from .algorithms.mu_lambda import MuCommaLambda, MuPlusLambda
from .algorithms.nsga2 import NSGA2
from .controllers.davis import Davis
from .controllers.fixed import Fixed
from .controllers.ind import Ind
from .controllers.matching import Matching
from .controllers.pop import Pop
from .controllers.pursuit import Pursuit
from .controllers.rand import Rand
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
    "Davis",
    "DiversifiedLateAcceptance",
    "EASimple",
    "Fixed",
    "Generational",
    "Ind",
    "LateAcceptance",
    "Lexicase",
    "Matching",
    "MuCommaLambda",
    "MuPlusLambda",
    "Pop",
    "Pursuit",
    "Rand",
    "StepCounting",
    "Thompson",
    "Tournament",
]


@deapx.hookimpl
def deapx_register(registry: deapx.Registry) -> None:
    for algorithm in (Generational, EASimple, LAHC, LAHCS, SCHC, DLAS):
        registry.add_algorithm("lahc-s" if algorithm is LAHCS else algorithm.__name__.lower(), algorithm)
    registry.add_algorithm("nsga2", NSGA2)
    registry.add_algorithm("mu-plus-lambda", MuPlusLambda)
    registry.add_algorithm("mu-comma-lambda", MuCommaLambda)
    registry.replaceable |= {"nsga2", "mu-plus-lambda", "mu-comma-lambda"}
    registry.add_selection("tournament", Tournament)
    registry.add_selection("lexicase", Lexicase)
    for controller in (Fixed, Rand, Pop, Ind, Davis, Matching, Pursuit, UCB, Thompson):
        registry.add_controller(controller.__name__.lower(), controller)
    registry.add_encoding("tree", deapx.TreeGP)
    registry.add_encoding("ge", deapx.GE)
    registry.add_encoding("multitree", deapx.M3GP)
    registry.add_encoding("terms", deapx.Terms)
