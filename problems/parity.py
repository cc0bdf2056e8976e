"""Koza's even-parity problem."""

import deapx


class Parity(deapx.Boolean):
    """True when an even number of the bits are, from and, or, nand and nor."""

    def __init__(self, *, bits: int = 3) -> None:
        X = self.all_cases(deapx.check_count("bits", bits, 1, 20))
        super().__init__(X, X.sum(axis=1) % 2 == 0, primitives=["and", "or", "nand", "nor"], name="parity")


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:Parity")
