"""Where compiled kernels are kept. This module does not load Numba."""

import hashlib
import os
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path


@cache
def cache_folder() -> Path:
    """Named for every kernel source at once, because a kernel holds the code of all that it calls."""
    sources = hashlib.sha256()
    for source in sorted(Path(__file__).parent.glob("*.py")):
        sources.update(source.read_bytes())
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("nearkin"))
    return root / f"kernels-{sources.hexdigest()[:16]}"


def has_kernels_for(family: str) -> bool:
    """A kernel's file is named for the type of its first argument, such as the fold."""
    return any(cache_folder().glob(f"{family}-*"))
