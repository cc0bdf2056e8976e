"""Kinds of problem. A problem builds a toolbox for an encoding."""
