"""One way of selecting parents a file."""
