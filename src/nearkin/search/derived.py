"""What a searcher works out from its rows. It is saved with an index, so that opening one repeats no work."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from nearkin.arrays import Array

Group = TypeVar("Group", bound=NamedTuple)


class Derived(dict[str, Array]):
    def array(self, name: str, make: Callable[[], Array]) -> Array:
        if name not in self:
            self[name] = make()
            self[name].flags.writeable = False
        return self[name]

    def find(self, prefix: str, kind: type[Group]) -> Group | None:
        names = [f"{prefix}/{field}" for field in kind._fields]
        return kind._make(self[name] for name in names) if all(name in self for name in names) else None

    def keep(self, prefix: str, group: NamedTuple) -> None:
        self.update({f"{prefix}/{field}": array for field, array in group._asdict().items()})
