"""One acceptance rule of a hill climber a file."""
