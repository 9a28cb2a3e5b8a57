"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
import warnings
from pathlib import Path

import pytest

import logitkit as lk
from logitkit.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(
        r"^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


def commands(block):
    """The `logitkit` commands that read the example files. Others stand for the reader's own."""
    steps = (step.strip() for line in block.replace("\\\n", " ").splitlines() for step in line.split("&&"))
    plain = (
        step for step in steps if step.startswith("logitkit ") and "examples/" in step and " | " not in step
    )
    return [shlex.split(step, comments=True)[1:] for step in plain]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {"__name__": "example"}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # several examples are there to show one
        for language, block in blocks(page):
            if language == "python":
                exec(compile(block, page.name, "exec"), names)
            for arguments in commands(block) if language == "sh" else ():
                with pytest.raises(SystemExit) as stop:
                    main(arguments)
                assert not stop.value.code, arguments


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_has_every_public_name():
    words = set(re.findall(r"\w+", (ROOT / "docs" / "api.md").read_text(encoding="utf-8")))
    members = [name for name in dir(lk.Fit) if not name.startswith("_")]
    names = {*lk.__all__, *lk.textbook.__all__, *lk.plots.__all__, *members, *lk.fit.__kwdefaults__}
    assert names - words == set()
