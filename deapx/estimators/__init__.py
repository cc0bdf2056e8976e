"""scikit-learn's interface, and `deapx fit`: presets over `deapx.run`."""
