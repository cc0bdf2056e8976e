"""One rule a file for who lives on into the next generation."""
