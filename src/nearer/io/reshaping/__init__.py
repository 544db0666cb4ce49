"""Tables of other shapes, turned into a row for each answer."""
