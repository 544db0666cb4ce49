"""The levels and shares that several parts of nearer agree on. It imports nothing."""

CONFIDENCE = 0.95
Z_TWO_SIDED, Z_ONE_SIDED = 1.96, 1.64  # the standard errors that give that confidence
MAX_FAILED_CHECKS = 0.25  # the share of their attention checks that someone may fail unflagged
RANDOM_SHARE = 0.1  # of the questions in a chosen batch, so that accuracy can be judged
