import re
from html.parser import HTMLParser

import numpy as np
import pytest

import nearkin
from nearkin.report import verdict
from nearkin.report.page import render


class Page(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(render(result))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href", "xlink:href")]

    def handle_data(self, data):
        self.text += re.sub(r"\s+", " ", data)


def test_users_text_stays_text_and_nothing_is_fetched(marked_up):
    page = Page(marked_up)
    assert (page.tags.count("script"), page.tags.count("b"), page.tags.count("i")) == (1, 0, 0)
    for text in (*marked_up.classes, "Predicting <i>$kind$</i>", "</svg><b>é", r"z\x07"):
        assert text in page.text
    assert all(link.startswith(("data:", "#")) for link in page.links)


def test_the_hardest_row_comes_first_and_once():
    x = np.linspace(0, 10, 60)
    table = {"x": x, "y": np.where(np.arange(60) == 30, 500.5, x)}
    text = Page(nearkin.evaluate(table, k=5, repeats=2, column_weights="equal")).text
    assert re.findall(r"row (\d+) is", text)[0] == "31"
    assert text.count("row 31 is 500.5") == 1


@pytest.mark.parametrize(("slope", "expected"), [(9, "it is better than"), (0, "it is no better than")])
@pytest.mark.parametrize("score", ["r2", "mae"])
def test_the_verdict_compares_with_a_guess(slope, expected, score):
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    result = nearkin.evaluate({"x": x, "y": slope * x + noise}, k=2, score=score, column_weights="equal")
    assert expected in verdict.sentences(result)[1]


def test_the_verdict_names_the_commonest_mistake(evaluated):
    result = evaluated(["a", "b", "c"])
    errors = result.confusion * (1 - np.eye(3, dtype=int))
    actual, taken = np.unravel_index(errors.argmax(), errors.shape)
    expected = f"take “{'abc'[actual]}” for “{'abc'[taken]}”: {errors.max()} of {errors.sum()} errors"
    assert expected in " ".join(verdict.sentences(result))
