"""Tables of what is known about the items, from files, frames and arrays."""
