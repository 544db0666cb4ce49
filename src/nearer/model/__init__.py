"""The objective that every method minimises, and the map that results."""
