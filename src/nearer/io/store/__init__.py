"""The database of a served study."""
