"""A user's own random generators. Copied for each seed of a study, they would give every run the same numbers."""

import contextlib
import hashlib
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

import numpy as np

from deapx.core.randomness import setting

GENERATORS = (random.Random, np.random.BitGenerator, np.random.RandomState)
_ENTROPY: ContextVar[Callable[[], int] | None] = ContextVar("entropy", default=None)


def chosen_state(generator: Any) -> Any:
    """Its state, or None if the operating system seeded it: that is no setting, and differs in every process."""
    if isinstance(generator, random.Random):
        state = generator.getstate()
        return None if _has_long_seed(np.array(state[1], np.uint32)) else state
    bits = generator._bit_generator if isinstance(generator, np.random.RandomState) else generator
    entropy = getattr(bits.seed_seq, "entropy", None)
    return None if isinstance(entropy, int) and entropy >= 2**96 else bits.state


def _has_long_seed(state: Any) -> bool:
    """Undoes the two passes by which an unused Mersenne Twister was seeded. A user's seed repeats along its state."""
    if state[-1] != 624:
        return False
    words, places = state[:-1], np.arange(624, dtype=np.uint32)
    blank: Any = np.random.RandomState(19650218).get_state()
    mixed = (words + places) ^ np.roll(words ^ words >> 30, 1) * np.uint32(1566083941)
    seed = mixed - (blank[1] ^ np.roll(mixed ^ mixed >> 30, 1) * np.uint32(1664525))
    return len(np.unique(seed)) > 600


def reseed(generator: Any, *sources: object) -> None:
    """Start a stream that depends on the sources, and on the generator's seed if the user chose one."""
    state = chosen_state(generator)
    with np.printoptions(threshold=sys.maxsize):
        seed = _number(*sources, state)
    if isinstance(generator, random.Random | np.random.RandomState):
        generator.seed(seed % 2**32 if isinstance(generator, np.random.RandomState) else seed)
    else:
        generator.__init__(seed)


@contextlib.contextmanager
def seeded_entropy(seed: int) -> Iterator[None]:
    """Generators that this thread makes without a seed take one from `seed`, and not from the operating system."""
    made: Counter[str] = Counter()

    def entropy() -> int:
        frame: Any = sys._getframe(2)
        while frame.f_globals is vars(random):
            frame = frame.f_back
        made[maker := frame.f_code.co_qualname] += 1  # so that one that a library makes on first use shifts no other
        return _number(seed, maker, made[maker])

    bit_generator: Any = np.random.bit_generator
    python_class: Any = random.Random
    from_numpy, from_python = bit_generator.randbits, python_class.seed

    def randbits(bits: int) -> Any:
        return from_numpy(bits) if (draw := _ENTROPY.get()) is None else draw() % 2**bits

    def seed_python(self: random.Random, a: Any = None, version: int = 2) -> None:
        from_python(self, draw() if a is None and (draw := _ENTROPY.get()) else a, version)

    bit_generator.randbits, python_class.seed = randbits, seed_python
    try:
        with setting(_ENTROPY, entropy):
            yield
    finally:
        bit_generator.randbits, python_class.seed = from_numpy, from_python


def _number(*sources: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(sources).encode()).digest()[:8])
