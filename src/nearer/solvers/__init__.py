"""Ways to minimise an objective. None of them knows which method it serves."""
