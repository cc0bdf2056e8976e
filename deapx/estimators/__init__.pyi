from .classifier import SymbolicClassifier
from .model import Front, SymbolicModel
from .regressor import SymbolicRegressor

__all__ = ["Front", "SymbolicClassifier", "SymbolicModel", "SymbolicRegressor"]
