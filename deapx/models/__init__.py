"""The model that a run on data gives, with its exports and its file."""
