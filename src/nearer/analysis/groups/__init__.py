"""Whether groups of people, or conditions within people, have different maps."""
