from .classifier import SymbolicClassifier
from .front import Front
from .model import SymbolicModel
from .regressor import SymbolicRegressor

__all__ = ["Front", "SymbolicClassifier", "SymbolicModel", "SymbolicRegressor"]
