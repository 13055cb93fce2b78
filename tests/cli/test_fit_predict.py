import csv
import io
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import nearkin
from nearkin.cli import terminal
from nearkin.cli.app import run
from nearkin.search import progress
from nearkin.tables.typed import parse_values

IRIS = Path(__file__).parents[2] / "examples" / "iris.csv"
NEW = "id,petal_width,petal_length,sepal_width,sepal_length\n007,0.20,1.4,3.5,5.1\n=1+1,2.3,6.1,3.0,7.7\n"


@pytest.fixture(autouse=True)
def _folder_with_a_model(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("new.csv").write_text(NEW)
    assert run(["fit", str(IRIS), "-o", "iris.model", "--k", "5", "--column-weights", "equal"]) == 0
    capsys.readouterr()


def answers(command, capsys):
    assert run(command.split()) == 0
    return list(csv.DictReader(io.StringIO(capsys.readouterr().out)))


def test_fit_explains_itself_on_standard_error(capsys):
    assert run(["fit", str(IRIS), "-o", "m", "--target", "PETAL_WIDTH", "--ignore", "1", "--k", "3"]) == 0
    out, err = capsys.readouterr()
    saved, importance = out.split("\n\n")
    assert saved == "Saved m: regression of 'petal_width' from 150 rows and 3 columns, k = 3"
    assert importance.split()[:3] == ["column", "importance", "petal_length"]
    assert "Categories: 'species'\nSet aside as asked: 'sepal_length'" in err


def test_fit_prints_the_weights_that_it_learned(capsys):
    assert run(["fit", str(IRIS), "-o", "m", "--column-weights", "learn"]) == 0
    name, share = next(iter(nearkin.load("m").importance.items()))
    assert name.startswith("petal")
    assert capsys.readouterr().out.splitlines()[3].split() == [name, f"{share:.1%}"]


def test_a_repeated_option_adds_to_the_first(capsys):
    assert run(["fit", str(IRIS), "-o", "m", "--ignore", "1,2", "--ignore", "petal_width", "--k", "3"]) == 0
    assert "Numbers: 'petal_length'\n" in capsys.readouterr().err
    marked = answers("predict iris.model --values 5.1,77,88,0.2 --missing 77 --missing 88 -o -", capsys)
    empty = answers("predict iris.model --values 5.1,,,0.2", capsys)
    assert (marked[0]["probability"], marked[0]["far_from_training"]) == (empty[0]["probability"], "false")


def test_predict_writes_the_rows_as_typed_and_then_the_answers(capsys):
    assert run(["predict", "iris.model", "new.csv"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "id,petal_width,petal_length,sepal_width,sepal_length,prediction,probability,far_from_training",
        "007,0.20,1.4,3.5,5.1,setosa,1,false",
        "'=1+1,2.3,6.1,3.0,7.7,virginica,1,false",
    ]


@pytest.mark.parametrize(
    "row",
    [
        "5.1,3.5,1.4,0.2",
        "5,1;3,5;1,4;0,2",
        "5.1,,1.4,0.2",
        "petal_width=0.2,petal_length=1.4,sepal_width=,Sepal_Length=5",
    ],
)
def test_a_typed_row(row, capsys):
    [answer] = answers(f"predict iris.model --values {row}", capsys)
    assert answer["prediction"] == "setosa"


@pytest.mark.parametrize(
    ("typed", "row"),
    [
        ('1, "Paris, TX", <=50K', ["1", "Paris, TX", "<=50K"]),
        ("Paris, TX\t\t2,5", ["Paris, TX", "", "2,5"]),
        ("[5.1, 3.5]", ["5.1", "3.5"]),
        ("5.1  3.5", ["5.1", "3.5"]),
        ('city="Paris, TX", pay=<=50K', {"city": "Paris, TX", "pay": "<=50K"}),
    ],
)
def test_typed_and_pasted_values(typed, row):
    assert parse_values(typed) == row


def test_confidence_adds_a_set_or_a_range(capsys):
    first, _ = answers("predict iris.model new.csv --confidence 0.9", capsys)
    assert list(first)[5:8] == ["prediction", "probability", "prediction_set"]
    assert first["prediction_set"] == "setosa"
    nearkin.fit(IRIS, "petal_width", ignore="species", column_weights="equal").save("width.model")
    for row in answers("predict width.model new.csv --confidence 0.9", capsys):
        assert list(row)[5:8] == ["prediction", "lower", "upper"]
        assert float(row["lower"]) < float(row["petal_width"]) < float(row["upper"])


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("o.csv", pd.read_csv),
        ("o.parquet", pd.read_parquet),
        ("o.xlsx", partial(pd.read_excel, engine="openpyxl")),
    ],
)
def test_a_folder_of_parquet_files_is_answered_in_each_format(name, read):
    Path("parts").mkdir()
    for number, row in [(2, 0), (10, 1)]:
        pd.read_csv("new.csv")[row : row + 1].to_parquet(f"parts/part-{number}.parquet")
    assert run(["predict", "iris.model", "parts", "-o", name]) == 0
    assert read(name)["prediction"].tolist() == ["setosa", "virginica"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fit new.csv -o new.csv", "would change the input new.csv"),
        ("fit absent.csv -o m", "absent.csv: No such file"),
        ("fit new.csv -o absent/m", "there is no folder absent"),
        ("fit new.csv -o m --scale big", "Unknown scale 'big'"),
        ("fit new.csv -o m --metric big", "Unknown metric 'big'"),
        ("fit new.csv -o -", "Cannot write this to standard output"),
        ("fit new.csv -o m --encoding big", "Unknown encoding 'big'"),
        ("fit iris.model -o m", "is a saved model or index"),
        ("predict iris.model new.csv -o ./new.csv", "would change the input new.csv"),
        ("predict iris.model new.csv -o iris.model", "would change the input iris.model"),
        ("predict new.csv iris.model", "is not a nearkin model"),
        ("predict iris.model", "Give either a file of new rows or"),
        (
            "predict iris.model --values 1,2",
            "has 2 columns, to be matched by position, but the model needs 4",
        ),
        ("predict iris.model --values 1e200,2,3,4 -o out.csv", "'1e200' is too large"),
        ("predict iris.model --values \x1b[2J=1,\x1b[2J=2", r"names '\x1b[2J' twice"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_changes_nothing(command, cause, capsys):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert run(command.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n"), cause in err) == ("", 1, True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_version(capsys):
    assert run(["--version"]) == 0
    assert capsys.readouterr().out == f"nearkin {nearkin.__version__}\n"


@pytest.mark.parametrize(("is_terminal", "patience"), [(True, -1), (True, 1000), (False, -1)])
def test_only_slow_work_in_a_terminal_gets_a_progress_bar(is_terminal, patience, monkeypatch, capsys):
    monkeypatch.setattr(terminal, "PATIENCE", patience)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setenv("TERM", "xterm")
    with terminal.reporting():
        list(progress.track(range(3), "Counting"))
    out, err = capsys.readouterr()
    assert (out, "Counting" in err) == ("", is_terminal and patience < 0)


def test_a_whole_process_reads_a_pipe_and_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "nearkin", "predict", "iris.model", "-"]
    done = subprocess.run(command, input=NEW, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[1].endswith(",setosa,1,false")
    assert [name for name in ("pandas.core", "sklearn", "matplotlib") if name in done.stderr] == []


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/stdin to be the file itself")
def test_a_file_on_standard_input_is_not_overwritten():
    command = [sys.executable, "-m", "nearkin", "predict", "iris.model", "-", "-o", "new.csv"]
    with Path("new.csv").open() as file:
        assert subprocess.run(command, stdin=file, capture_output=True).returncode == 2
    assert Path("new.csv").read_text() == NEW


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_run_that_is_told_to_stop_leaves_no_file(number, status, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(Path.cwd()))
    command = [sys.executable, "-m", "nearkin", "predict", "iris.model", "-", "-o", "out.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        # More than a pipe holds, so the write returns only once the run is reading.
        process.stdin.write(b"5.1,3.5,1.4,0.2\n" * 100_000)
        process.send_signal(number)
        assert process.wait() == status
    assert sorted(path.name for path in Path().iterdir()) == ["iris.model", "new.csv"]


STOPPED_BESIDE_A_BUSY_THREAD = """
import signal, threading
from nearkin import cli
from nearkin.cli import app

def run(_):
    threading.Thread(target=threading.Event().wait).start()
    try:
        signal.raise_signal(signal.SIGINT)
    except BaseException as error:
        raise SystemError("as compiled code reports an interruption") from error

app.run = run
cli.main()
"""


def test_ctrl_c_waits_for_no_other_thread_and_shows_no_traceback():
    done = subprocess.run(
        [sys.executable, "-c", STOPPED_BESIDE_A_BUSY_THREAD], capture_output=True, timeout=60
    )
    assert (done.returncode, done.stderr) == (130, b"")
