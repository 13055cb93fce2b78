"""Classes by the vote of the neighbours."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import Tags

from nearkin.arrays import Array, Floats, Integers
from nearkin.estimators.base import Data
from nearkin.estimators.targets import ClassWeight, Labels, Targets, is_text
from nearkin.estimators.voting import KNearestVoting, Poll, RadiusVoting, Voting
from nearkin.learn import votes


@dataclass(eq=False, repr=False, kw_only=True)
class Classifier(ClassifierMixin, Voting):
    """The neighbours vote on a class."""

    class_weight: ClassWeight | list[ClassWeight] = None
    ties: str = "first"

    def partial_fit(  # type: ignore[override]
        self, X: Data, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Add rows, without rebuilding the index. The result is that of one `fit` on all the rows so far.

        New labels may turn up in any call. `classes` names some in advance (a list for each output, if there
        are several), so that the columns of `predict_proba` stay put.
        """
        if classes is None:
            return super().partial_fit(X, y, sample_weight)
        if not self.__sklearn_is_fitted__():
            self.fit(X, y, sample_weight)._adopt(_knowing(self._targets, classes))
            return self
        return self._add(X, y, sample_weight, _knowing(self._targets, classes))

    def predict(self, X: Data | None) -> Array:
        """The winning class for each row. With X=None each training row is predicted from the others."""
        poll = self._poll(X)
        targets = self._targets
        predicted = [np.zeros(poll.size, labels.classes.dtype) for labels in targets.outputs]
        for output, queries, labels, totals in self._tallies(poll, targets, X is None):
            predicted[output][queries] = targets.outputs[output].classes[
                votes.winners(totals, labels, self.ties)
            ]
        if len(poll.outliers):
            predicted = self._label_outliers(predicted, poll.outliers)
        return predicted[0] if targets.flat else np.column_stack(predicted)

    def predict_proba(self, X: Data | None) -> Floats | list[Floats]:
        """Each class's share of the vote, in the order of `classes_`. Several outputs give a list."""
        poll = self._poll(X)
        targets = self._targets
        shares = [np.zeros((poll.size, len(labels.classes))) for labels in targets.outputs]
        for output, queries, _, totals in self._tallies(poll, targets, X is None):
            shares[output][queries] = votes.shares(totals)
        if len(poll.outliers):
            self._share_outliers(shares, poll.outliers)
        return shares[0] if targets.flat else shares

    def _tallies(
        self, poll: Poll, targets: Targets[Labels], left_out: bool
    ) -> Iterator[tuple[int, slice | Integers, Integers, Floats]]:
        """For each ballot and output: the output's number, the queries, their voters' classes, the totals."""
        for queries, rows, weights in poll.ballots:
            for number, output in enumerate(targets.outputs):
                labels = output.column.at(rows)
                totals = votes.tally(labels, weights, len(output.classes))
                totals = output.reweighted(totals, queries if left_out else None, targets.sample_weights)
                yield number, queries, labels, totals

    def _first_targets(self, y: Array, sample_weights: Floats) -> Targets[Labels]:
        if y.shape[1:] == (1,):
            message = "A column-vector y was passed when a 1d array was expected. Use y.ravel()."
            warnings.warn(message, DataConversionWarning, stacklevel=3)
        count = y.size // len(y)
        given = self.class_weight if isinstance(self.class_weight, list) else [self.class_weight] * count
        if len(given) != count:
            raise ValueError(f"class_weight has {len(given)} dicts, but y has {count} outputs.")
        outputs = tuple(Labels(weights, np.empty(0, y.dtype)) for weights in given)
        targets = Targets(outputs, flat=count == 1).extended(y, sample_weights)
        for output in targets.outputs:
            _check_class_weight(output)
        return targets

    def _adopt(self, targets: Targets[Labels]) -> None:
        super()._adopt(targets)
        self.outputs_2d_ = not targets.flat
        classes = [output.classes for output in targets.outputs]
        self.classes_ = classes if self.outputs_2d_ else classes[0]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def _knowing(targets: Targets[Labels], classes: Any) -> Targets[Labels]:
    named = zip(targets.outputs, [classes] if targets.flat else classes, strict=True)
    outputs = tuple(output.knowing(votes.distinct(np.asarray(labels))) for output, labels in named)
    return replace(targets, outputs=outputs)


def _check_class_weight(output: Labels) -> None:
    if not isinstance(output.class_weight, Mapping):
        return
    if (votes.checked_numbers(np.array([*output.class_weight.values()]), "class_weight") < 0).any():
        raise ValueError("class_weight contains a negative number.")
    named, classes = set(output.class_weight), set(output.classes.tolist())
    # A fold or a batch may lack a class, but an unknown name beside an unnamed class is a misspelling.
    if named - classes and classes - named:
        raise ValueError(
            f"class_weight names {named - classes}, but the classes are {output.classes}. "
            "To weigh a class that these rows lack, name every class."
        )


@dataclass(eq=False, repr=False)
class KNeighborsClassifier(Classifier, KNearestVoting):
    """Classify each row by the vote of its k nearest training rows.

    Also takes the search parameters of `NearestNeighbors`.

    Parameters
    ----------
    n_neighbors : int
        The number of voters.
    weights : str or callable
        How a vote depends on distance. "uniform" not at all; "distance" as its inverse, so that exact matches
        share all the weight; "softmax" as exp(-distance / temperature), which with metric="cosine" is the
        usual probe of embeddings; "rank" as k, k - 1, ..., 1. The kernels "triangular", "epanechnikov",
        "biweight", "triweight", "cosine" and "gaussian" fade out towards the neighbour after the k-th, as in
        R's kknn. A function gets an array of distances and returns weights of the same shape.
    temperature : float
        The distance over which a "softmax" vote falls by a factor of e.
    class_weight : dict, "balanced", or a list of dicts for several outputs
        Multiplies the votes for each class. "balanced" gives every class the same total weight.
    ties : "first" or "nearest"
        A tied vote goes to the first of the tied classes, or to the one with the nearest voter.

    Attributes
    ----------
    classes_ : array, or a list of arrays for several outputs
        The labels, in ascending order.
    outputs_2d_ : bool
        Whether there are several outputs.

    Examples
    --------
    >>> model = KNeighborsClassifier(3).fit([[0], [1], [2], [3]], ["low", "low", "high", "high"])
    >>> model.predict([[1.1]]).tolist()
    ['low']
    """


@dataclass(eq=False, repr=False)
class RadiusNeighborsClassifier(Classifier, RadiusVoting):
    """Classify each row by the vote of the training rows within a radius.

    Also takes the parameters of `KNeighborsClassifier`, except `n_neighbors`. Kernels fade out at the radius.

    Parameters
    ----------
    radius : float
        The greatest distance to a voter.
    outlier_label : a label, a list with one for each output, "most_frequent" or None
        The prediction for a row with no voter. With None such a row is an error.

    Attributes
    ----------
    outlier_label_ : list or None
        That prediction for each output.
    """

    _: KW_ONLY
    outlier_label: Any = None

    def _adopt(self, targets: Targets[Labels]) -> None:
        self.outlier_label_ = _outlier_labels(self.outlier_label, targets.outputs)
        super()._adopt(targets)

    def _label_outliers(self, predicted: list[Array], outliers: Integers) -> list[Array]:
        labelled = []
        for column, output, label in zip(
            predicted, self._targets.outputs, self._labels_for(outliers), strict=True
        ):
            labelled.append(column.astype(_dtype_for(output.classes, label)))
            labelled[-1][outliers] = label
        return labelled

    def _share_outliers(self, shares: list[Floats], outliers: Integers) -> None:
        for share, output, label in zip(
            shares, self._targets.outputs, self._labels_for(outliers), strict=True
        ):
            share[outliers] = output.classes == label

    def _labels_for(self, outliers: Integers) -> list[Any]:
        if self.outlier_label_ is None:
            raise ValueError(
                f"No neighbors found for test samples {outliers} within radius {self.radius}. "
                "Use a larger radius, or give an outlier_label."
            )
        for output, label in zip(self._targets.outputs, self.outlier_label_, strict=True):
            if label not in output.classes:
                message = (
                    f"Outlier label {label} is not in training classes, so every class gets probability 0."
                )
                warnings.warn(message, stacklevel=4)
        return self.outlier_label_


def _dtype_for(classes: Array, label: Any) -> Any:
    """A type that holds them all unchanged. NumPy would join 64-bit unsigned classes and -1 as floats."""
    joined = np.append(classes, label)
    return joined.dtype if joined[:-1].tolist() == classes.tolist() else object


def _outlier_labels(given: Any, outputs: tuple[Labels, ...]) -> list[Any] | None:
    if given is None:
        return None
    if isinstance(given, str) and given == "most_frequent":
        return [output.heaviest() for output in outputs]
    labels = list(given) if np.ndim(given) else [given] * len(outputs)
    if len(labels) != len(outputs):
        raise ValueError(f"outlier_label has {len(labels)} labels, but y has {len(outputs)} outputs.")
    for label, output in zip(labels, outputs, strict=True):
        if np.ndim(label) or (
            isinstance(label, str | bytes) != is_text(output.classes) and output.classes.dtype != object
        ):
            raise TypeError(
                f"outlier_label {label!r} is not a single label of the same kind as {output.classes}."
            )
    return labels
