from . import testing
from .cli import main
from .core.cases import Cases
from .core.errors import (
    DataError,
    DeapxError,
    GrammarError,
    OptionError,
    PluginError,
    ProgramError,
    StorageError,
    check_choice,
    check_count,
    check_flag,
    check_number,
    check_probability,
)
from .core.hookspecs import hookimpl
from .core.moves import Move
from .core.protocols import Representation, Selection, Traits
from .core.randomness import generator
from .core.registry import Registry, default_registry
from .core.run import Birth, current_run
from .data.reading.instances import read_qaplib, read_tsplib
from .data.remote import RemoteFile, RemoteTable
from .data.splitting import split
from .data.tables import read_table
from .encodings.base import Encoding, Operator, new_toolbox
from .encodings.ge import GE, Genome, Grammar
from .encodings.lexicase import lexicase_winners
from .encodings.multitree import M3GP, MultiTree
from .encodings.permutation import Permutation, Permutations
from .encodings.selection import select_tournament
from .encodings.terms import Terms
from .encodings.tree import Tree, TreeGP, tree_toolbox, vary_branches
from .engine.language import Language
from .engine.primitives import aq, pdiv, plog, psqrt, rlog, vectorised
from .engine.scorer import Objective
from .estimators.classifier import SymbolicClassifier
from .estimators.regressor import SymbolicRegressor
from .models.formulas import Formulas
from .models.model import Model, SymbolicModel
from .runner.deap_compat import eaAdaptive, eaMuCommaLambda, eaMuPlusLambda, eaSimple
from .runner.front import ParetoFront
from .runner.numbering import uid_of
from .runner.result import Result
from .runner.run import Run
from .runner.start import run
from .study import Study, compare
from .tasks.ant import Trail
from .tasks.assignments import QuadraticAssignment
from .tasks.boolean import Boolean
from .tasks.bundled import PresplitRegression, RemoteClassification, RemoteRegression
from .tasks.classification import Classification
from .tasks.evaluator import Evaluator
from .tasks.law import Law
from .tasks.problem import GuidedEncoding, Problem
from .tasks.regression import Regression, regression_grammar
from .tasks.tabular import table_problem
from .tasks.tours import TravellingSalesman

__all__ = [
    "GE",
    "M3GP",
    "Birth",
    "Boolean",
    "Cases",
    "Classification",
    "DataError",
    "DeapxError",
    "Encoding",
    "Evaluator",
    "Formulas",
    "Genome",
    "Grammar",
    "GrammarError",
    "GuidedEncoding",
    "Language",
    "Law",
    "Model",
    "Move",
    "MultiTree",
    "Objective",
    "Operator",
    "OptionError",
    "ParetoFront",
    "Permutation",
    "Permutations",
    "PluginError",
    "PresplitRegression",
    "Problem",
    "ProgramError",
    "QuadraticAssignment",
    "Registry",
    "Regression",
    "RemoteClassification",
    "RemoteFile",
    "RemoteRegression",
    "RemoteTable",
    "Representation",
    "Result",
    "Run",
    "Selection",
    "StorageError",
    "Study",
    "SymbolicClassifier",
    "SymbolicModel",
    "SymbolicRegressor",
    "Terms",
    "Trail",
    "Traits",
    "TravellingSalesman",
    "Tree",
    "TreeGP",
    "aq",
    "check_choice",
    "check_count",
    "check_flag",
    "check_number",
    "check_probability",
    "compare",
    "current_run",
    "default_registry",
    "eaAdaptive",
    "eaMuCommaLambda",
    "eaMuPlusLambda",
    "eaSimple",
    "generator",
    "hookimpl",
    "lexicase_winners",
    "main",
    "new_toolbox",
    "pdiv",
    "plog",
    "psqrt",
    "read_qaplib",
    "read_table",
    "read_tsplib",
    "regression_grammar",
    "rlog",
    "run",
    "select_tournament",
    "split",
    "table_problem",
    "testing",
    "tree_toolbox",
    "uid_of",
    "vary_branches",
    "vectorised",
]
