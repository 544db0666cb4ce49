"""Suggesting options for a table of no known layout. Nothing here decides a reading."""
