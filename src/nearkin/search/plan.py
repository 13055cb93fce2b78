"""How a search may run. Nothing here changes a result."""

import os
from dataclasses import dataclass

from nearkin.search.threads import thread_count

ENGINES = ("auto", "numpy", "scan", "tree", "screen")


@dataclass
class Plan:
    engine: str
    n_jobs: int | None

    @classmethod
    def checked(cls, engine: str, n_jobs: int | None) -> "Plan":
        """NEARKIN_ENGINE takes the place of "auto", to force an engine under any interface."""
        if engine == "auto":
            engine = os.environ.get("NEARKIN_ENGINE") or engine
        if engine not in ENGINES:
            raise ValueError(f"Unknown engine {engine!r}. Use one of: {', '.join(ENGINES)}.")
        thread_count(n_jobs)
        return cls(engine, n_jobs)
