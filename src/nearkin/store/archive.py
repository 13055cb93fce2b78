"""The container of models and indexes: an uncompressed ZIP of one JSON manifest and .npy arrays."""

import json
import mmap
import struct
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from nearkin.arrays import Array
from nearkin.store.atomic import FilePath, replacing

FORMAT = 1
MANIFEST = "nearkin.json"

_ALIGNMENT = 64
_LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and of the extra fields
_PADDING_FIELD = struct.Struct("<HH")
_PADDING_ID = 0xD935
_ZIP64_FIELD_SIZE = 20
_DAMAGE = (zipfile.BadZipFile, EOFError, KeyError, OSError, RuntimeError, TypeError, ValueError, struct.error)


@dataclass(frozen=True)
class Archive:
    """What a file holds. The arrays are read-only views of the file, mapped into memory."""

    kind: str
    metadata: dict[str, Any]
    arrays: dict[str, Array]

    def under(self, prefix: str) -> dict[str, Array]:
        """The arrays whose names start with a prefix, named without it."""
        names = (name for name in self.arrays if name.startswith(prefix))
        return {name.removeprefix(prefix): self.arrays[name] for name in names}


def write_archive(
    path: FilePath, kind: str, metadata: Mapping[str, Any], arrays: Mapping[str, Array]
) -> None:
    """Write the file atomically. Arrays are streamed, so they may be larger than memory."""
    manifest = {"format": FORMAT, "kind": kind, "metadata": metadata, "arrays": list(arrays)}
    with replacing(path) as file, zipfile.ZipFile(file, "w") as container:
        container.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest))
        for name, array in arrays.items():
            with container.open(_aligned_entry(f"{name}.npy", file.tell()), "w", force_zip64=True) as member:
                portable = array.astype(array.dtype.newbyteorder("<"), copy=False)
                npy.write_array(member, portable, version=(1, 0), allow_pickle=False)


def read_archive(path: FilePath) -> Archive:
    """Open a file after checking its format number and every checksum."""
    with Path(path).open("rb") as file:
        try:
            container = zipfile.ZipFile(file)
            _verify(container)
            manifest = json.loads(container.read(MANIFEST))
            if manifest["format"] <= FORMAT:
                mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                entries = {name: container.getinfo(f"{name}.npy") for name in manifest["arrays"]}
                arrays = {name: _view(file, mapped, entry) for name, entry in entries.items()}
                return Archive(manifest["kind"], manifest["metadata"], arrays)
        except _DAMAGE as error:
            raise ValueError(f"{path} is damaged, or is not a nearkin model or index ({error})") from error
    raise ValueError(
        f"{path} was saved by a newer nearkin, in format {manifest['format']}; "
        f"this one reads up to format {FORMAT}, so upgrade nearkin"
    )


def _aligned_entry(name: str, position: int) -> zipfile.ZipInfo:
    """An entry padded so that its content starts on a cache line, as the .npy header then keeps it."""
    entry = zipfile.ZipInfo(name)
    start = position + _LOCAL_HEADER.size + len(name.encode()) + _PADDING_FIELD.size + _ZIP64_FIELD_SIZE
    padding = -start % _ALIGNMENT
    entry.extra = _PADDING_FIELD.pack(_PADDING_ID, padding) + bytes(padding)
    return entry


def _verify(container: zipfile.ZipFile) -> None:
    if any(entry.compress_type != zipfile.ZIP_STORED for entry in container.infolist()):
        raise ValueError("its members are compressed")
    if failed := container.testzip():
        raise ValueError(f"the checksum of {failed} is wrong")


def _view(file: BinaryIO, mapped: mmap.mmap, entry: zipfile.ZipInfo) -> Array:
    name_length, extra_length = _LOCAL_HEADER.unpack_from(mapped, entry.header_offset)
    file.seek(entry.header_offset + _LOCAL_HEADER.size + name_length + extra_length)
    npy.read_magic(file)
    shape, by_column, dtype = npy.read_array_header_1_0(file)
    values = np.frombuffer(mapped, dtype, count=int(np.prod(shape)), offset=file.tell())
    return values.reshape(shape, order="F" if by_column else "C")
