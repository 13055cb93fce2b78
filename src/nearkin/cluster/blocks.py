"""Tables on their way to and from the cluster, as Dask arrays whose blocks are runs of whole rows."""

from math import ceil
from typing import Any

import dask
import dask.array as da
import numpy as np
from distributed import Client, Future, get_client

from nearkin.search.checks import as_table, is_sparse
from nearkin.search.threads import spans

# Well under the size at which Dask warns of a large graph.
_UPLOAD_BYTES = 4 * 2**20


def current_client() -> Client:
    try:
        return get_client()
    except ValueError:
        raise ValueError("There is no Dask client. Start or connect one with distributed.Client().") from None


def as_blocks(data: Any, client: Client) -> da.Array:
    """Dask collections stay lazy, and their lengths may be unknown. Local data is sent to the cluster."""
    if not dask.is_dask_collection(data):
        return _uploaded(np.asarray(data), client)
    array = data if isinstance(data, da.Array) else data.to_dask_array()
    return array.rechunk(dict.fromkeys(range(1, array.ndim), -1))


def as_row_blocks(data: Any, name: str, client: Client, width: int | None = None) -> da.Array:
    """`as_blocks` for a table of numbers. Its values are checked where they are searched."""
    if is_sparse(data):
        raise ValueError(f"{name} is sparse, but a sharded index takes dense rows.")
    rows = as_blocks(data if dask.is_dask_collection(data) else as_table(data, name, width), client)
    if rows.ndim != 2 or width not in (None, rows.shape[1]):
        columns = "columns" if width is None else f"{width} columns"
        raise ValueError(f"{name} must be a table of rows with {columns}, but its shape is {rows.shape}.")
    return rows


def measured(array: da.Array) -> da.Array:
    """The array with the length of every block known, which for a data frame takes a pass over it."""
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape).any() else array


def divided(array: da.Array, parts: int) -> list[da.Array]:
    """Up to this many equal runs of rows or, where their number is unknown, of blocks."""
    units, count = (array.blocks, array.numblocks[0]) if np.isnan(array.shape[0]) else (array, len(array))
    return [units[span] for span in spans(count, ceil(count / parts))] or [array]


def computed(array: da.Array, client: Client) -> list[Future]:
    """A future for each block."""
    return client.compute(array.to_delayed().ravel().tolist())


def delivered(result: da.Array, queries: Any, client: Client) -> Any:
    """Start the work. The result comes back if the queries were local, and otherwise stays on the cluster."""
    # A caller's compute() would optimise away the annotations that keep each search beside its shard.
    result = client.persist(result, optimize_graph=False)
    if queries is None or dask.is_dask_collection(queries):
        return result
    # Block by block, as compute() would first join them all on one worker.
    return np.concatenate([block.result() for block in computed(result, client)])


def _uploaded(array: Any, client: Client) -> da.Array:
    if array.ndim == 0 or array.size == 0:
        return da.from_array(array)
    # A task is run again if its worker dies, whereas scattered data is lost.
    pieces = (array[span] for span in spans(len(array), _UPLOAD_BYTES * len(array) // array.nbytes))
    sent = [(client.submit(np.array, piece, pure=False), piece.shape) for piece in pieces]
    return da.concatenate([da.from_delayed(future, shape, array.dtype) for future, shape in sent])
