"""The distances that kernels compute themselves. The other tuned metrics reduce to these."""

from typing import Literal, NamedTuple

from nearkin.search import formulas

Fold = Literal["squares", "absolutes", "largest", "mismatches"]


class Norm(NamedTuple):
    """Folding the gaps between two points gives a key; the distance is √key or key / divisor."""

    formula: formulas.Formula
    fold: Fold
    root: bool = False
    divisor: float = 1.0


EUCLIDEAN = Norm(formulas.euclidean, "squares", root=True)
SQUARED_EUCLIDEAN = Norm(formulas.squared_euclidean, "squares")
HALF_SQUARED_EUCLIDEAN = Norm(formulas.half_squared_euclidean, "squares", divisor=2.0)
MANHATTAN = Norm(formulas.manhattan, "absolutes")
CHEBYSHEV = Norm(formulas.chebyshev, "largest")


def hamming(width: int) -> Norm:
    return Norm(formulas.hamming, "mismatches", divisor=float(width))
