"""What a run on data gives: a model that predicts, is printed and exported, and has a file."""
