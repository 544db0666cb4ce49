"""Sparse, non-negative dimensions that can be named."""
