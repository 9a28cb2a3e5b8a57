"""Say once why a first fit is slow. The command line imports this without waiting for Numba."""

import sys

always = False  # The command line speaks even where standard error is a file or a pipe.
kept = True  # Whether there is a folder in which to keep what is compiled.
_said = False


def say_compiling() -> None:
    global _said
    if _said or sys.stderr is None:
        return
    _said = True
    if always or "ipykernel" in sys.modules or getattr(sys.stderr, "isatty", bool)():
        print("Compiling logitkit's loops for this machine. This takes a few seconds.", file=sys.stderr)
        if not kept:
            print(
                "To do it only once, set NUMBA_CACHE_DIR to a folder that you can write to.", file=sys.stderr
            )
