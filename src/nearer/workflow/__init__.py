"""Read, check, fit, analyse and write: the one path that every front end takes."""
