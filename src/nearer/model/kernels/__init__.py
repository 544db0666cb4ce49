"""Compiled inner loops, and the few tools that they are written with."""
