"""The version of nearer."""

__version__ = "0.1.0"
