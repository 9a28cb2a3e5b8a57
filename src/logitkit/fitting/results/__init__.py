"""`Fit` and `PenaltyPath`, and the tables, tests and words that they give."""
