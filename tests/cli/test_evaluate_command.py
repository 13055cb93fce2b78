import csv
import json
import random
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from nearkin.cli.app import run

EXAMPLES = Path(__file__).parents[2] / "examples"
IRIS = str(EXAMPLES / "iris.csv")

PUBLISHED_KS = [1, 3, *range(5, 101, 5)]
PUBLISHED = """95.33 94.67 95.33 95.33 96.00 96.00 96.00 94.00 92.67 90.67 88.67
               90.00 88.67 88.67 88.00 78.00 62.67 57.33 54.00 53.33 52.67 52.67"""


@pytest.fixture
def published_iris(tmp_path):
    """The arguments for UCI's version of Iris, in the folds and with the settings of the published curve."""
    header, *rows = csv.reader(Path(IRIS).read_text().splitlines())
    for row in (35, 38):
        rows[row - 1][:4] = ["4.9", "3.1", "1.5", "0.1"]
    draw, left = random.Random(123), list(range(150))
    folds = {left.pop(draw.randrange(len(left))): drawn // 30 for drawn in range(150)}
    lines = [["fold", *header], *([str(folds[place]), *row] for place, row in enumerate(rows))]
    (path := tmp_path / "iris.csv").write_text("\n".join(map(",".join, lines)))
    options = "--fold-column fold --scale minmax --weights uniform --ties first --column-weights equal"
    return ["evaluate", str(path), *options.split(), "--drop-copies", "--json"]


def as_percentages(scores):
    return [f"{100 * score:.2f}" for score in scores]


def test_the_published_iris_figures(published_iris, engine, capsys):
    assert run([*published_iris, "--k", "1,3,5:100:5"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert list(result["by_k"]) == list(map(str, PUBLISHED_KS))
    assert as_percentages(result["by_k"].values()) == PUBLISHED.split()
    assert result["best_k"] == 15
    assert run([*published_iris, "--k", "5"]) == 0
    fold_scores = json.loads(capsys.readouterr().out)["fold_scores"]
    assert as_percentages(fold_scores) == ["96.67", "96.67", "90.00", "93.33", "100.00"]


def test_the_main_job_loads_no_compiler_and_no_heavy_library():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "nearkin", "evaluate", IRIS],
        capture_output=True,
        text=True,
    )
    assert ran.stdout.startswith("Accuracy: 9")
    assert "Baseline: 33.33%" in ran.stdout
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"numba", "sklearn", "scipy", "matplotlib", "pandas.core"}


def test_json_is_alone_on_standard_output(capsys):
    assert run(["evaluate", IRIS, "--target", "petal_width", "--column-weights", "equal", "--json"]) == 0
    printed = capsys.readouterr()
    result = json.loads(printed.out)
    assert (result["task"], result["rows"], result["score_name"]) == ("regression", 150, "r2")
    assert result["score"] == pytest.approx(sum(result["fold_scores"]) / 5)
    assert result["baseline"] < 0.01 < 0.9 < result["by_k"][str(result["best_k"])]
    assert "150 rows" in printed.err


def test_bad_input_exits_with_one_message(capsys):
    assert run(["evaluate", IRIS, "--folds", "many"]) == 2
    assert capsys.readouterr() == ("", "Error: --folds takes a whole number from 2 up, or loo, not 'many'.\n")


def test_the_lesson_agrees_with_both_libraries(capsys):
    runpy.run_path(str(EXAMPLES / "iris_lesson.py"))
    printed = capsys.readouterr().out
    assert "nearkin agrees on 60 of 60" in printed
    assert "scikit-learn agrees on 60 of 60" in printed
