"""What a study does with answers: fit a method, hold some out, simulate more."""
