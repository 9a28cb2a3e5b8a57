"""Ridge, L1 and bounds, at one strength or along a path."""
