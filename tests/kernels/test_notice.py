import os
import subprocess
import sys

SCRIPT = """
from logitkit.kernels import jit, notice
notice.always = {always}
def double(x):
    return 2 * x
double.__module__ = "logitkit.kernels.jit"
print(jit.kernel(double)(2))
"""


def test_only_a_cache_miss_is_announced_and_the_library_keeps_out_of_pipes(tmp_path):
    def run(always):
        script = tmp_path / f"{always}.py"
        if not script.exists():
            script.write_text(SCRIPT.format(always=always))
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
        assert done.stdout == "4\n"
        return done.stderr

    assert run(True).startswith("Compiling")
    assert run(True) == ""
    assert run(False) == ""


def test_with_nowhere_to_cache_a_kernel_runs_and_the_mend_is_named():
    # Numba has no folder for a function that comes from no file, as for one in a read-only install.
    done = subprocess.run([sys.executable, "-c", SCRIPT.format(always=True)], capture_output=True, text=True)
    assert done.stdout == "4\n"
    assert "NUMBA_CACHE_DIR" in done.stderr
