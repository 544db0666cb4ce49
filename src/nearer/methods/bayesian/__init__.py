"""The default method: a posterior mean that weighs participants and chooses its dimension."""
