"""The residual-guided sum of terms."""
