"""The methods that minimise a loss in a given dimension."""
