"""The compiled loops, and the threads that run them.

A kernel calls only helpers in its own file, because Numba's disk cache does not notice edits elsewhere.
"""
