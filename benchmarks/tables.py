"""From a table to predictions, beside pandas and scikit-learn. The tables are generated."""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

import nearkin
from benchmarks import tables_script as script
from benchmarks.timing import best_time, duration, print_header, print_row, run_parts
from nearkin.learn.embedding import Embedding
from nearkin.tables.write import write_blocks, write_table
from nearkin.workflows.dataset import read_dataset

SAME_MODEL = {"k": script.K, "column_weights": "equal"}
SAME_MODEL_FLAGS = ("--k", script.K, "--column-weights", "equal")

# A child starts with its parent's peak, so the command is measured from a parent that has done nothing.
PEAK_OF_COMMAND = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def customers(rows: int, seed: int) -> pa.Table:
    """An id, six numbers (one with gaps and one with a long tail), two categories and a class."""
    random = np.random.default_rng(seed)
    age, income = random.integers(18, 90, rows), random.lognormal(10, 0.7, rows).round(2)
    score, plan = random.normal(size=rows).round(4), random.integers(0, 3, rows)
    leaves = score + (age - 50) / 30 + plan / 2 + random.normal(size=rows) > 1
    return pa.table(
        {
            "id": pa.array(np.arange(rows) + 10**7 * (seed + 1)).cast(pa.string()),
            "age": age,
            "income": pa.array(income, mask=random.random(rows) < 0.03),
            "score": score,
            "visits": random.poisson(4, rows),
            "latitude": random.uniform(35, 60, rows).round(5),
            "longitude": random.uniform(-10, 30, rows).round(5),
            "plan": pa.array(["basic", "plus", "family"]).take(plan),
            "channel": pa.array(["web", "shop", "phone", "partner", "post"]).take(
                random.integers(0, 5, rows)
            ),
            script.TARGET: pa.array(["stays", "leaves"]).take(leaves.astype(np.int8)),
        }
    )


def command(*arguments: object) -> str:
    return subprocess.run(
        [sys.executable, *map(str, arguments)], check=True, capture_output=True, text=True
    ).stdout


def compare(name: str, ours: Callable[[], object], theirs: Callable[[], object], repeats: int = 3) -> None:
    ours()
    own, peer = best_time(ours, repeats), best_time(theirs, repeats)
    print_row(name, duration(own), duration(peer), f"{peer / own:.1f}×")


def reading(folder: Path) -> None:
    write_table(customers(1_000_000, 0), path := folder / "million.csv")

    def ours() -> None:
        features = read_dataset(path).features
        Embedding.fit(features, "standard").apply(features)

    def theirs(engine: str) -> None:
        table = pd.read_csv(path, engine=engine)
        script.encoder(table).fit_transform(table)

    print_header("Read and encode 1,000,000 rows", "nearkin", "pandas", "Ratio")
    for engine in ("c", "pyarrow"):
        compare(f"against pandas' {engine} engine", ours, partial(theirs, engine))


def wide(folder: Path) -> None:
    values = np.random.default_rng(0).normal(size=(100, 20_000)).round(4)
    pd.DataFrame(values).add_prefix("gene").to_csv(path := folder / "wide.csv", index=False)
    print_header("Read and type", "nearkin", "pandas", "Ratio")
    compare("100 rows of 20,000 columns", partial(read_dataset, path), partial(pd.read_csv, path))


def frames(_: Path) -> None:
    def ours(train: pd.DataFrame, new: pd.DataFrame) -> None:
        nearkin.fit(train, **SAME_MODEL).predict_table(new)

    def theirs(train: pd.DataFrame, new: pd.DataFrame) -> None:
        script.predict(script.fit(train), new)

    print_header("pandas frames", "nearkin", "scikit-learn", "Ratio")
    for rows in (300, 10_000, 100_000):
        train, new = (customers(rows, seed).to_pandas() for seed in (0, 1))
        compare(f"fit and predict {rows:,} rows", partial(ours, train, new), partial(theirs, train, new))
    model, pipeline = nearkin.fit(train, **SAME_MODEL), script.fit(train)
    compare("predict one row", partial(model.predict, new[:1]), partial(pipeline.predict, new[:1]), 100)


def processes(folder: Path) -> None:
    train, new, output, model, pipeline = (folder / name for name in ("a.csv", "b.csv", "c.csv", "m", "p"))
    ours, theirs = (partial(partial, command, "-m", module) for module in ("nearkin", script.__name__))
    print_header("Whole processes", "nearkin", "script", "Ratio")
    for rows in (300, 100_000):
        write_table(customers(rows, 0), train)
        write_table(customers(rows, 1), new)
        compare(
            f"fit {rows:,} rows",
            ours("fit", train, "-o", model, *SAME_MODEL_FLAGS),
            theirs("fit", train, pipeline),
        )
        compare(
            f"predict {rows:,} rows",
            ours("predict", model, new, "-o", output),
            theirs("predict", pipeline, new, output),
        )


def memory(folder: Path) -> None:
    nearkin.fit(customers(10_000, 0), **SAME_MODEL).save(model := folder / "m")
    print_header("`nearkin predict`, model of 10,000 rows", "Time", "Peak memory")
    for parts, rows, suffix in [(1, 1, "csv"), (10, 10**6, "csv"), (10, 10**6, "parquet")]:
        write_blocks((customers(rows, seed + 1) for seed in range(parts)), new := folder / f"new.{suffix}")
        start = time.perf_counter()
        predict = (sys.executable, "-m", "nearkin", "predict", model, new, "-o", folder / f"out.{suffix}")
        peak = int(command("-c", PEAK_OF_COMMAND, *predict))
        print_row(
            f"{parts * rows:,} × {suffix}", duration(time.perf_counter() - start), f"{peak / 1e6:.0f} MB"
        )


def main() -> None:
    parts = {part.__name__: part for part in (reading, wide, frames, processes, memory)}
    run_parts(parts, __doc__, ["pyarrow", "pandas", "scikit-learn"])


if __name__ == "__main__":
    main()
