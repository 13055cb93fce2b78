"""Run with `pytest -m browser`. It uses the system's Chromium, or else Playwright's own."""

import shutil
import string

import pytest

from nearkin.report import save_report

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.mark.parametrize("case", ["2 classes", "26 classes", "regression", "markup"])
def test_the_slider_shows_one_layer_for_each_k_on_a_phone(browser, evaluated, marked_up, tmp_path, case):
    labels = {"2 classes": ["no", "yes"], "26 classes": list(string.ascii_uppercase)}.get(case)
    result = marked_up if case == "markup" else evaluated(labels)
    save_report(result, path := tmp_path / "report.html")
    page, events = browser.new_page(viewport={"width": 375, "height": 800}), []
    for kind in ("request", "console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(getattr(event, "url", event)))
    page.goto(path.as_uri())

    def shown():
        k = page.inner_text("#k-value")
        visible = page.locator("[id^=layer-]:visible").evaluate_all("parts => parts.map(part => part.id)")
        assert {name.split("-")[1] for name in visible} == {k}
        return int(k), page.inner_text("#k-score"), page.locator("#regions").screenshot()

    assert shown()[0] == result.best_k
    stops = []
    for key in ("Home", "ArrowRight", "ArrowRight", "End"):
        page.press("#k", key)
        stops.append(shown())
    ks, scores, pictures = zip(*stops, strict=True)
    assert ks == (1, 2, 3, 75)
    assert len({pictures[0], pictures[2], pictures[3]}) == 3
    assert len(set(scores)) > 1
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
    assert events == [path.as_uri()]
