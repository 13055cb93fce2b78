"""Each command as a whole process, beside a pandas and scikit-learn script. The tables are generated."""

from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

import nearkin
from benchmarks import commands_script, tables_script
from benchmarks.tables import SAME_MODEL, SAME_MODEL_FLAGS, command, compare, customers, processes
from benchmarks.timing import best_time, duration, print_header, print_row, run_parts
from nearkin.learn.embedding import Embedding
from nearkin.tables.write import write_table
from nearkin.workflows.dataset import read_dataset

LARGE = 100_000

# A new process pays for importing Matplotlib, as `--report` does.
REPORT_SECONDS = f"""
import sys, time, nearkin
result = nearkin.evaluate(sys.argv[1], test_size=0.2, **{SAME_MODEL})
start = time.perf_counter()
nearkin.report.save_report(result, sys.argv[2])
print(time.perf_counter() - start)
"""


def ratings(rows: int) -> pa.Table:
    """About 100 ratings for each user. A few items get most of them."""
    random = np.random.default_rng(0)
    users, items = random.integers(0, rows // 100, 2 * rows), (rows // 10 * random.random(2 * rows) ** 3)
    pairs = random.permutation(np.unique(np.column_stack([users, items.astype(np.int64)]), axis=0))[:rows]
    return pa.table({"user": pairs[:, 0], "item": pairs[:, 1], "rating": random.integers(1, 6, len(pairs))})


def write_inputs(folder: Path, rows: int) -> tuple[Path, Path, Path, str]:
    """A table, its model, a new row, and an id from the table."""
    data, model, new = (folder / name for name in ("data.csv", "model", "new.csv"))
    write_table(table := customers(rows, 0), data)
    write_table(customers(1, 1), new)
    nearkin.fit(data, id="id", **SAME_MODEL).save(model)
    return data, model, new, str(table["id"][rows // 2])


def commands(folder: Path) -> None:
    rated, pipeline = folder / "ratings.csv", folder / "pipeline"
    columns = ("--user", "user", "--item", "item", "--rating", "rating")
    print_header("Whole processes", "nearkin", "script", "Ratio")
    for rows in (1000, LARGE):
        data, model, new, wanted = write_inputs(folder, rows)
        write_table(ratings(rows), rated)
        command("-m", tables_script.__name__, "fit", data, pipeline)
        for name, ours, theirs in [
            ("evaluate", (data, *SAME_MODEL_FLAGS), (data,)),
            ("explain", (model, new), (pipeline, data, new)),
            (
                "similar",
                (data, "--id", "id", "--to", wanted, "--ignore", tables_script.TARGET),
                (data, wanted),
            ),
            ("audit", (data,), (data,)),
            ("recommend", (rated, *columns, "--for", 1), (rated, 1)),
        ]:
            compare(
                f"{name}, {rows:,} rows",
                partial(command, "-m", "nearkin", name, *ours),
                partial(command, "-m", commands_script.__name__, name, *theirs),
            )


def overhead(folder: Path) -> None:
    """What each answer costs beyond the reading and the search that it cannot do without."""
    data, model, new, wanted = write_inputs(folder, LARGE)

    def search(every_row: bool) -> object:
        features = read_dataset(data).features
        points = Embedding.fit(features, "standard").apply(features)
        index = nearkin.Index(points)
        return index.query(k=20) if every_row else index.query(points[:1], 10)

    print_header(f"In Python, {LARGE:,} rows", "Printed answer", "Reading and one search")
    for name, *jobs in [
        ("explain", lambda: str(nearkin.load(model).explain(new)), lambda: nearkin.load(model).predict(new)),
        ("similar", lambda: str(nearkin.similar(data, wanted, id="id")), partial(search, False)),
        ("audit", lambda: str(nearkin.audit(data)), partial(search, True)),
    ]:
        print_row(name, *(duration(best_time(job, budget=5)) for job in jobs))


def report(folder: Path) -> None:
    page, random = folder / "report.html", np.random.default_rng(0)
    labels = random.integers(0, 26, 10_000)
    pixels = random.normal(size=(26, 784))[labels] + random.normal(0, 4, (len(labels), 784))
    np.savez(wide := folder / "wide.npz", X=pixels.astype(np.float32), y=labels)
    paths = {"10,000 rows, 784 columns, 26 classes": wide}
    for rows in (1000, LARGE, 1_000_000):
        write_table(customers(rows, 0), paths.setdefault(f"{rows:,} rows", folder / f"{rows}.csv"))
    print_header("Report on", "Adds", "Size")
    for name, path in paths.items():
        seconds = float(command("-c", REPORT_SECONDS, path, page))
        print_row(name, duration(seconds), f"{page.stat().st_size / 1e3:,.0f} kB")


def main() -> None:
    parts = {"commands": commands, "fit-predict": processes, "overhead": overhead, "report": report}
    run_parts(parts, __doc__, ["pyarrow", "pandas", "scikit-learn", "matplotlib"])


if __name__ == "__main__":
    main()
