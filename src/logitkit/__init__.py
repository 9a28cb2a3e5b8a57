"""Logistic regression: right by default, fast, and easy to read."""
