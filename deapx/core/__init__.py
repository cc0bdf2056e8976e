"""What everything else stands on: protocols, hooks, the registry, specs, errors and random streams."""
