import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import confusion_matrix

import logitkit as lk
from logitkit.cli import main
from logitkit.model.files import write_text

LOANS = Path(__file__).parents[2] / "examples" / "loans.csv"
NAMES = ["年收入", "<script>alert(1)</script>", "$a_{1$ & $b"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not os.environ.get("CI"):
        pytest.importorskip("playwright")
        if not chromium:
            pytest.skip("Chromium is not on PATH")
    assert chromium, "CI needs Chromium on PATH"
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


def test_the_slider_moves_the_matrix_and_names_show_as_typed(browser, tmp_path):
    data = pd.read_csv(LOANS).dropna()
    X = data[["income", "debt_ratio", "age"]].set_axis(NAMES, axis=1)
    y = data.default.map({"no": "否", "yes": "</script><b>$是$"})
    fit = lk.fit(X, y, event="</script><b>$是$")
    url = fit.report(tmp_path / "report.html").as_uri()
    page = browser.new_page(viewport={"width": 375, "height": 700})
    requests, faults = [], []
    page.on("request", lambda request: requests.append(request.url))
    for event in ("dialog", "pageerror", "console"):
        page.on(event, lambda fault: faults.append(fault))
    page.goto(url)

    def check(threshold):
        expected = confusion_matrix(data.default == "yes", fit.predict(X) >= threshold).ravel()
        assert page.locator("#confusion tbody td").all_inner_texts() == list(map(str, expected))
        assert page.inner_text("#shown") == f"{threshold:.2f}"

    check(0.5)
    page.locator("#threshold").fill("0.2")
    check(0.2)
    page.locator("#threshold").press("ArrowRight")
    check(0.21)
    assert page.locator(".estimates tbody th").all_inner_texts()[1:] == NAMES
    assert set(NAMES) <= set(page.locator("svg text").all_text_contents())
    assert "actual </script><b>$是$" in page.inner_text("#confusion")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert (requests, faults) == ([url], [])


def test_every_table_keeps_its_names_in_view_on_a_phone(browser, tmp_path):
    fit = lk.fit("home ~ age * income", LOANS, robust="HC1")
    page = browser.new_page(viewport={"width": 375, "height": 700})
    page.goto(fit.report(tmp_path / "r.html").as_uri())
    page.evaluate("document.querySelectorAll('.scroll').forEach(box => box.scrollLeft = 9999)")
    names = page.locator(".extra tbody th")
    assert "rent, age:income" in names.all_inner_texts()
    assert names.evaluate_all("cells => cells.every(cell => cell.getBoundingClientRect().left >= 0)")
    assert "95% low" in page.locator(".extra thead th").all_inner_texts()
    assert "Test: Wald." in page.inner_text("main")
    assert page.locator(".few").evaluate_all("all => all.map(t => t.parentNode.scrollLeft)") == [0, 0]
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


@pytest.mark.parametrize("sign", "*+")
def test_odds_ratios_are_explained_under_an_interaction(sign, tmp_path):
    html = lk.fit(f"default ~ age {sign} home", LOANS).report(tmp_path / "r.html").read_text("utf-8")
    assert ("no single odds ratio" in html) == (sign == "*")


def test_problems_come_first_and_rows_stay_out(tmp_path):
    data = {"x": [1.0, 2.71828, 3.0, 4.0, 5.0, 6.0], "y": [0, 0, 0, 1, 1, 1]}
    with pytest.warns(lk.SeparationWarning):
        fit = lk.fit("y ~ x", data)
    html = fit.report(tmp_path / "r.html").read_text("utf-8")
    assert html.index("Complete separation") < html.index("What was modelled")
    assert "training rows" in html
    assert "2.71828" not in html


def test_a_wide_penalised_multinomial_fit_makes_a_small_page(tmp_path):
    X = sparse.random(90, 3000, density=0.02, format="csr", random_state=0)
    html = lk.fit(X, np.arange(90) % 3, penalty=1).report(tmp_path / "r.html").read_text("utf-8")
    assert "8,503 more" in html
    assert "Mean AUC" in html
    assert len(html) < 400_000


def test_a_notebook_gets_escaped_html():
    html = lk.fit({NAMES[1]: [1, 2, 3, 4]}, [0, 1, 0, 1])._repr_html_()
    assert "&lt;script&gt;alert(1)" in html
    assert "<script" not in html


def test_no_input_is_overwritten(tmp_path, capsys):
    source = Path(shutil.copy(LOANS, tmp_path / "loans.csv"))
    (link := tmp_path / "link.html").symlink_to(source)
    for given in (source, str(tmp_path / "*.csv")):
        for target in (source, link):
            with pytest.raises(lk.OptionError, match="holds the input"):
                lk.fit("default ~ age", given).report(target)
    with pytest.raises(lk.OptionError, match="holds the input"):
        lk.fit("default ~ age", LOANS).report(source, source)
    with pytest.raises(SystemExit, match="1"):
        main(["fit", str(source), "default ~ age", "--report", str(link)])
    assert "holds the input" in capsys.readouterr().err
    assert source.read_bytes() == LOANS.read_bytes()


def test_the_command_writes_a_report(tmp_path):
    with pytest.raises(SystemExit, match="0"):
        main(["fit", str(LOANS), "default ~ 1", "--report", str(tmp_path / "r.html")])
    assert "Choose a threshold" in (tmp_path / "r.html").read_text("utf-8")


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (target := tmp_path / "r.html").write_text("old")
    with pytest.raises(TypeError):
        write_text(target, None)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
