"""From tables to answers: what the columns mean, and why some rows are set aside."""
