"""Random numbers inside a kernel."""

from typing import Any

import numpy as np

from deapx.engine.kernels.compiler import inlined


@inlined
def uniform(state: Any) -> float:
    """SplitMix64, as a number in [0, 1). Python's `random` seeds it anew for each call of a kernel."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (state[0] ^ state[0] >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ bits >> np.uint64(31)) >> np.uint64(11)) * 2.0**-53


@inlined
def below(state: Any, bound: int) -> Any:
    return np.int64(uniform(state) * bound)
