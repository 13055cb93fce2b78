"""An index as the metadata and arrays of an archive."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nearkin.arrays import Array
from nearkin.kernels.cache import cache_folder
from nearkin.search.derived import Derived
from nearkin.search.segments import MakeSearcher, Segment, Segments
from nearkin.version import __version__

if TYPE_CHECKING:
    from nearkin.store import Archive

_SPARSE_ARRAYS = ("data", "indices", "indptr")


class Recipe(NamedTuple):
    """What an index was asked to be, apart from its rows."""

    metric: str | Callable[..., float]
    parameters: dict[str, Any]
    width: int
    sparse: bool = False
    labels: Sequence[str] = ()
    """Of the columns, if the rows came in a data frame."""


def save(path: str | os.PathLike[str], recipe: Recipe, segments: Segments) -> None:
    from nearkin.store import write_archive

    if callable(recipe.metric) or recipe.metric == "pyfunc":
        raise ValueError("An index whose metric is a function cannot be saved: the file holds no code.")
    given = {
        name: np.asarray(value, np.float64) for name, value in recipe.parameters.items() if value is not None
    }
    arrays = _prefixed("parameters/", given)
    segments.prepare()
    for number, segment in enumerate(segments.parts):
        arrays |= _prefixed(f"segments/{number}/", _segment_arrays(segment, recipe.sparse))
    metadata = {"metric": recipe.metric, "width": recipe.width, "sparse": recipe.sparse}
    metadata |= {"labels": recipe.labels, "segments": len(segments.parts), "next_row": segments.next_number}
    write_archive(path, "index", metadata, arrays)


def _segment_arrays(segment: Segment, sparse: bool) -> dict[str, Array]:
    arrays = (
        {name: getattr(segment.rows, name) for name in _SPARSE_ARRAYS} if sparse else {"rows": segment.rows}
    )
    if isinstance(segment.numbers, range):
        arrays["range"] = np.array([segment.numbers.start, segment.numbers.stop])
    else:
        arrays["numbers"] = segment.numbers
    arrays["removed"] = np.flatnonzero(segment.is_removed())
    return arrays | _prefixed(_derived_prefix(), segment.derived)


def _derived_prefix() -> str:
    """Derived arrays are no part of the format: any other version passes them over and makes its own."""
    return f"derived-{__version__}-{cache_folder().name}/"


def read_recipe(archive: "Archive") -> Recipe:
    saved, parameters = (
        archive.metadata,
        {name: value[()] for name, value in archive.under("parameters/").items()},
    )
    return Recipe(saved["metric"], parameters, saved["width"], saved["sparse"], saved["labels"])


def read_segments(archive: "Archive", make_searcher: MakeSearcher) -> Segments:
    prefixes = (f"segments/{number}/" for number in range(archive.metadata["segments"]))
    parts = tuple(_read_segment(archive, prefix, make_searcher) for prefix in prefixes)
    return Segments(parts, archive.metadata["next_row"])


def _read_segment(archive: "Archive", prefix: str, make_searcher: MakeSearcher) -> Segment:
    arrays, derived = archive.under(prefix), Derived(archive.under(prefix + _derived_prefix()))
    numbers = range(*arrays["range"]) if "range" in arrays else arrays["numbers"]
    if (rows := arrays.get("rows")) is None:
        from scipy.sparse import csr_array

        shape = len(numbers), archive.metadata["width"]
        rows = csr_array(tuple(arrays[name] for name in _SPARSE_ARRAYS), shape=shape)
    stamps = np.zeros(len(numbers), np.uint32)
    stamps[arrays["removed"]] = 1
    return Segment(rows, numbers, make_searcher(rows, derived), derived, stamps, len(arrays["removed"]))


def _prefixed(prefix: str, arrays: dict[str, Array]) -> dict[str, Array]:
    return {prefix + name: array for name, array in arrays.items()}
