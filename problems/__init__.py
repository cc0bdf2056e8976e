"""Both papers' problems, tsp and qap. Each module is also a script: `python problems/pagie1.py --seed 1`."""

import deapx

from .admission import Admission
from .ant import Ant
from .brazil import Brazil
from .concrete import Concrete
from .dow import Dow
from .f50 import F50
from .heart import Heart
from .housing import Housing
from .keijzer6 import Keijzer6
from .mcd import MCD3, MCD10
from .movl import MOVL
from .multiplexer import Multiplexer
from .pagie1 import Pagie1
from .parity import Parity
from .qap import QAP
from .quartic import Quartic
from .seg import SEG
from .tower import Tower
from .tsp import TSP
from .vladislavleva4 import Vladislavleva4
from .vowel import Vowel
from .wav import WAV
from .wine import Wine
from .yeast import Yeast

__all__ = [
    "F50",
    "MCD3",
    "MCD10",
    "MOVL",
    "QAP",
    "SEG",
    "TSP",
    "WAV",
    "Admission",
    "Ant",
    "Brazil",
    "Concrete",
    "Dow",
    "Heart",
    "Housing",
    "Keijzer6",
    "Multiplexer",
    "Pagie1",
    "Parity",
    "Quartic",
    "Tower",
    "Vladislavleva4",
    "Vowel",
    "Wine",
    "Yeast",
]


@deapx.hookimpl
def deapx_register(registry: deapx.Registry) -> None:
    generated = Vladislavleva4, Pagie1, Keijzer6, Quartic, Parity, Multiplexer, Ant
    regression = Dow, Tower, Housing, F50, Admission, Concrete, Wine
    classification = Heart, Brazil, MCD3, MCD10, MOVL, SEG, Vowel, WAV, Yeast
    for problem in (*generated, *regression, *classification, TSP, QAP):
        registry.add_problem(problem.__name__.lower(), problem)
    registry.add_problem("table", deapx.table_problem)
    registry.replaceable |= {"tsp", "qap"}
