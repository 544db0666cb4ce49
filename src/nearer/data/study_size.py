"""The sizes from which a study gets cheaper fits and analyses, as they then do nearly as well."""

MANY_ANSWERS = 500_000
COSTLY_ANSWERS = 1_000_000  # beyond which few fits are spent on a figure
AMPLE_PER_ITEM = 180  # answers, which leave little doubt about where an item lies
