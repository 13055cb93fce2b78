"""A straight-line fit over each query's neighbours, written as a change to their shares of the vote.

A mean is pulled towards the side where more of the neighbours lie. Fitting a plane through them and reading
it off at the query removes that pull, and the reading is still a weighted sum of the neighbours' targets.
"""

import numpy as np

from nearkin.arrays import Floats

RIDGE = 1.0


def balanced_shares(shares: Floats, offsets: Floats, targets: Floats) -> Floats:
    """Shares moved so that the neighbours' centre comes nearer to the query. They still add up to one.

    `offsets` is (queries, neighbours, coordinates), measured from the query. A share may become negative.
    """
    centres = shares[:, None] @ offsets
    around = offsets - centres
    scatter = (around * shares[:, :, None]).mT @ around
    # The ridge grows with the neighbours' distance and shrinks with their number, so that a plane through
    # a few close rows is never carried far.
    reach = np.trace(scatter, axis1=1, axis2=2) + np.square(centres).sum(axis=(1, 2))
    ridge = RIDGE * reach * np.square(shares).sum(axis=1) + 1e-12
    tilts = np.linalg.solve(scatter + ridge[:, None, None] * np.eye(offsets.shape[2]), centres.mT)
    moves = -shares * (around @ tilts)[:, :, 0]
    # The plane is followed only as far as the neighbours' own targets go, so a price never turns negative.
    mean, shift = (shares * targets).sum(axis=1), (moves * targets).sum(axis=1)
    room = np.abs(np.where(shift > 0, targets.max(axis=1), targets.min(axis=1)) - mean)
    followed = np.divide(room, np.abs(shift), out=np.ones(len(room)), where=np.abs(shift) > room)
    return shares + followed[:, None] * moves
