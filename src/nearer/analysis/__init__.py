"""What is found out from a fit: its accuracy, its uncertainty, and who answered carelessly."""
