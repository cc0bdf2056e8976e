"""What is stored or sent: files, the identity of a set-up, and checkpoints."""
