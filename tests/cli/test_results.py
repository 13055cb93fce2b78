import json
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import nearkin
from nearkin.cli.app import run

IRIS = Path(__file__).parents[2] / "examples" / "iris.csv"
RATED = "recommend ratings.csv --user who --item film --rating stars --items films.csv"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(IRIS, "iris.csv")
    nearkin.fit("iris.csv", k=3, column_weights="equal").save("model")
    Path("ratings.csv").write_text("who;film;stars\nann;1;4,5\nann;2;5\nbob;1;4,5\n")
    Path("films.csv").write_text('film,title\n1,"Alien\x1b[2J"\n2,=1+1\n')

    def command(line):
        status = run(shlex.split(line))
        return status, *capsys.readouterr()

    return command


QUESTIONS = {
    "explain model iris.csv --row 71": lambda: nearkin.load("model").explain("iris.csv", row=71),
    "explain model --values 6,3,5,1.6": lambda: nearkin.load("model").explain(["6", "3", "5", "1.6"]),
    "similar iris.csv --to 5 -k 3": lambda: nearkin.similar("iris.csv", to=5, k=3),
    "similar iris.csv --values petal_length=3": lambda: nearkin.similar(
        "iris.csv", values={"petal_length": 3}
    ),
    "audit iris.csv --k 9 --top 2": lambda: nearkin.audit("iris.csv", k=9, top=2),
    f"{RATED} --for bob": lambda: nearkin.recommend(
        "ratings.csv", user="who", item="film", rating="stars", items="films.csv", for_user="bob"
    ),
}


@pytest.mark.parametrize("line", QUESTIONS)
def test_a_command_gives_what_its_function_gives(command, line):
    expected = QUESTIONS[line]()
    assert command(line)[:2] == (0, f"{expected}\n")
    assert json.loads(command(f"{line} --json -o out.parquet")[1]) == expected.to_json()
    assert pd.read_parquet("out.parquet").equals(expected.to_table().to_pandas())


def test_titles_stay_text_in_a_terminal_and_a_spreadsheet(command):
    assert r"because you rated Alien\x1b[2J at 4.5" in command(f"{RATED} --for bob -o out.csv")[1]
    assert pd.read_csv("out.csv").title.tolist() == ["'=1+1"]


def test_pictures_and_the_report_are_written(command):
    assert command("evaluate iris.csv --k 3 --column-weights equal --plot a.pdf --report a.html")[0] == 0
    assert command("explain model iris.csv --plot b.PNG")[0] == 0
    assert command("similar iris.csv --to 9 --plot c.svg")[0] == 0
    starts = [Path(name).read_bytes()[:4] for name in ("a.pdf", "a.html", "b.PNG", "c.svg")]
    assert starts == [b"%PDF", b"<!do", b"\x89PNG", b"<?xm"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evaluate absent.csv --plot a.gif", ".png, .svg or .pdf"),
        ("evaluate absent.csv --report nowhere/a.html", "no folder"),
        ("evaluate absent.csv --report iris.csv", "must end in .html"),
        ("audit iris.csv -o iris.csv", "would change the input"),
        (f"{RATED} --like 1 -o films.csv", "would change the input"),
        ("similar iris.csv --to rose", "--id"),
    ],
)
def test_a_slip_ends_in_one_message(command, line, message):
    status, out, err = command(line)
    assert (status, out) == (2, "")
    assert message in err.splitlines()[-1]
    assert Path("iris.csv").read_bytes() == IRIS.read_bytes()
