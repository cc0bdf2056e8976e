"""Sizes that the kernels and their callers agree on. They fix the order of sums, so they never vary within a run."""

LANES = 16  # rows in a vector; columns are padded to a multiple of it
BLOCK = 128  # rows that a whole batch of programs goes over at a time, so that its values stay in the CPU's cache
CHUNK = 16 * BLOCK  # rows that one thread sums; chunks are combined in order

# What the interpreter does with a program's output.
OUTPUTS, ERROR, SCALED_ERROR = range(3)
SUMS = 4  # numbers kept for each program and chunk
LOST = -1.0  # stands for an error that is known only to be beyond the limit
UNKNOWN = -2.0  # stands for the error of a program that the kernels cannot run
FLAT = 1e-13  # outputs that vary by less than this share of their mean are a constant plus rounding noise
LEAST_NOVELTY = 1e-5  # of a term's length, outside the span of the terms before it
NUDGE = 1e-7  # of a constant, for a derivative

# What a node of an ant's program does. The three actions come first.
LEFT, RIGHT, MOVE, IF_FOOD, SEQUENCE = range(5)
