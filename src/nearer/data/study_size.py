"""The sizes from which a study gets cheaper fits and analyses, as they then do nearly as well."""

MANY_ANSWERS = 500_000
AMPLE_PER_ITEM = 180  # answers, which leave little doubt about where an item lies
