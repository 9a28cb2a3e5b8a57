import shlex
import shutil
from pathlib import Path

import pytest

from logitkit.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a line as typed after `logitkit`, in a folder with loans.csv. Gives status, output and errors."""
    shutil.copy(Path(__file__).parents[2] / "examples" / "loans.csv", tmp_path)
    monkeypatch.chdir(tmp_path)

    def run(line, *paths):
        with pytest.raises(SystemExit) as stop:
            main([*shlex.split(line), *map(str, paths)])
        return stop.value.code, *capsys.readouterr()

    return run
