"""The papers' experiments as ordinary studies, with their claims."""

from deapx.study.papers.outcome import Reproduction
from deapx.study.papers.running import reproduce

__all__ = ["Reproduction", "reproduce"]
