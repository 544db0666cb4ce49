"""Features of the items as a prior: which blocks to trust, how far, and what they predict."""
