"""`deapx.run` and `Run`: the budget, the best individual ever, the logbook, the hooks and checkpoints."""
