"""Individuals, with their initialisers and operators."""
