"""Koza's multiplexer. The address bits come first, and x0 is the lowest."""

import numpy as np

import deapx


class Multiplexer(deapx.Boolean):
    """The data bit that the address bits point to: 11 inputs by default."""

    def __init__(self, *, address: int = 3) -> None:
        X = self.all_cases(deapx.check_count("address", address, 1, 4) + 2**address)
        cases = np.arange(len(X))
        y = X[cases, address + cases % 2**address]
        super().__init__(X, y, primitives=["and", "or", "not", "if"], name="multiplexer")


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:Multiplexer")
