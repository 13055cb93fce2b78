"""Writing a file so that it appears whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

FilePath = str | os.PathLike[str]


def check_output(path: FilePath, inputs: Iterable[object] = ()) -> None:
    """Refuse a path that cannot take a new file, or that is one of the inputs under any of its names."""
    output = Path(path)
    if os.fspath(path) == "-":
        raise ValueError("Cannot write this to standard output. Name a file.")
    if not output.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {output.parent}.")
    if output.exists() and not output.is_file():
        raise ValueError(f"Cannot write {path}: it is a folder or a device, not a file.")
    for source in inputs:
        if isinstance(source, str | os.PathLike):
            source = "/dev/stdin" if source == "-" else source
            if _is_within(output, Path(source)):
                raise ValueError(f"Cannot write {path}: that would change the input {source}.")


def _is_within(output: Path, source: Path) -> bool:
    if source.is_dir():
        return output.resolve().is_relative_to(source.resolve())
    return output.exists() and source.exists() and output.samefile(source)


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """Open a draft that takes the place of `path` only if the block finishes."""
    check_output(path)
    final = Path(path).resolve()
    # Beside the final file, because a rename is atomic only within one file system.
    draft = final.with_name(f".nearkin-{os.urandom(6).hex()}.part")
    try:
        with draft.open("xb") as file:
            if final.exists():
                shutil.copymode(final, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(final)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
