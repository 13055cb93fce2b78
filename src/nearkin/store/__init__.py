"""Files that nearkin writes: all or nothing, and for models and indexes one checked container."""

from nearkin.store.archive import Archive, read_archive, write_archive
from nearkin.store.atomic import FilePath, check_output, replacing

__all__ = ["Archive", "FilePath", "check_output", "read_archive", "replacing", "write_archive"]
