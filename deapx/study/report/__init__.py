"""What a study shows: tables, figures, the verdict and the page."""
