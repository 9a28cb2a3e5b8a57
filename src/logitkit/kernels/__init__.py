"""The compiled loops, and the threads that run them.

Numba's disk cache watches only a kernel's own file. After editing a helper that another file imports,
delete this folder's `__pycache__`.
"""
