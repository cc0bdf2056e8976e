"""DEAP with a plugin socket and a compiled engine.

Each name is imported on first use, so that `import deapx` costs nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
