"""Which solver to use for a smooth objective, and the rough curvature that each is given."""
