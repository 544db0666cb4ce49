"""Answers and their parts: kinds of question, labels, splits, and the log of a reading."""
