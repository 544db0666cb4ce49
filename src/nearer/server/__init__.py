"""Collecting answers: the web server of `nearer serve`."""
