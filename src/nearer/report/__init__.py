"""Results as words and pictures. Nothing here fits anything."""
