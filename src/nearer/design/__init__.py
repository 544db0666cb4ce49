"""Studies that have not run yet: what to ask, how many answers to collect, and simulation."""
