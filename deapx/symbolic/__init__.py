"""What is done to engine programs as formulas."""
