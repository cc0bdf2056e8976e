"""Primitives and compiled evaluation. Nothing here knows about search."""
