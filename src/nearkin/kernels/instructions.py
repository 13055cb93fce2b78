"""Which instructions the kernels use: this CPU's best, or those that NEARKIN_INSTRUCTIONS names."""

import os
from typing import NamedTuple

from numba.core.registry import cpu_target


class InstructionSet(NamedTuple):
    name: str
    features: frozenset[str]
    register_bytes: int
    strip: int
    """Rows that the screen takes at once: as many as leave six queries' sums in registers."""
    has_dot: bool
    """Whether one instruction multiplies bytes and adds them into 32 bits."""


BEST_FIRST = (
    InstructionSet("avx512-vnni", frozenset({"+avx512vnni", "+avx512bw", "+avx512vl"}), 64, 64, True),
    InstructionSet("avx-vnni", frozenset({"+avxvnni"}), 32, 16, True),
    InstructionSet("avx2", frozenset({"+avx2"}), 32, 16, False),
    InstructionSet("portable", frozenset(), 16, 16, False),
)


def available() -> dict[str, InstructionSet]:
    _triple, _cpu, features = cpu_target.target_context.codegen().magic_tuple()
    return {found.name: found for found in BEST_FIRST if found.features <= set(features.split(","))}


def _chosen() -> InstructionSet:
    choices = available()
    name = os.environ.get("NEARKIN_INSTRUCTIONS") or next(iter(choices))
    if name not in choices:
        raise ValueError(f"NEARKIN_INSTRUCTIONS is {name!r}, but this CPU runs only: {', '.join(choices)}.")
    return choices[name]


IN_USE = _chosen()
