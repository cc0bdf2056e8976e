"""Users' tables and the published data sets: reading them, and turning them into a model's inputs."""
