"""M3GP's individuals: lists of trees."""

from deapx.encodings.multitree.encoding import M3GP
from deapx.encodings.multitree.representation import MultiTree

__all__ = ["M3GP", "MultiTree"]
