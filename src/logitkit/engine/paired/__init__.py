"""Ordinal and conditional fits, whose aliasing and separation are those of a binary problem on pairs."""
