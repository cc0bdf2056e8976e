"""From a table to a formula: the scikit-learn estimators and their models."""

import lazy_loader

# Loading a saved model needs neither scikit-learn nor the search.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
