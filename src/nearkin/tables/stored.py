"""A table as plain values and arrays, for the model file."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import PurePath
from typing import Any

import numpy as np
import pyarrow as pa

from nearkin.arrays import Array
from nearkin.tables.table import Origin, Table


def pack(table: Table) -> tuple[dict[str, Any], dict[str, Array]]:
    """The cells become an Arrow stream. Only the name of the source is kept, not its folder."""
    cells = pa.table(list(table.columns), names=table.names[table.matrix_width :])
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, cells.schema) as stream:
        stream.write_table(cells)
    arrays: dict[str, Array] = {"cells": np.frombuffer(sink.getvalue(), np.uint8), "lines": table.lines}
    origin = replace(table.origin, source=PurePath(table.origin.source).name)
    metadata = {"names": table.names, "origin": asdict(origin)}
    return metadata, arrays if table.matrix is None else arrays | {"matrix": table.matrix}


def unpack(metadata: Mapping[str, Any], arrays: Mapping[str, Array]) -> Table:
    cells = pa.ipc.open_stream(pa.py_buffer(arrays["cells"])).read_all()
    cells.validate(full=True)
    origin = Origin(**metadata["origin"] | {"markers": tuple(metadata["origin"]["markers"])})
    return Table(
        tuple(metadata["names"]), tuple(cells.columns), arrays["lines"], origin, arrays.get("matrix")
    )
