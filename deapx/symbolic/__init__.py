"""Work on the engine's programs as formulas: simplify them, bound them, fit their constants and export them."""
