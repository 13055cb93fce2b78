"""k-nearest neighbours on Iris, from scratch and with nearkin. Run `python examples/iris_lesson.py`."""

import csv
import math
from collections import Counter
from pathlib import Path

import numpy as np
import sklearn.neighbors

import nearkin

IRIS = Path(__file__).with_name("iris.csv")
with IRIS.open() as file:
    _, *lines = csv.reader(file)
X = np.array([line[:4] for line in lines], dtype=float)
y = np.array([line[4] for line in lines])


# 1. The whole method: measure the distance to every known flower, keep the k nearest, and let them vote.
def distance(first, second):
    return math.sqrt(sum((a - b) * (a - b) for a, b in zip(first, second, strict=True)))


def predict(known, labels, flower, k):
    nearest = sorted(range(len(known)), key=lambda row: distance(known[row], flower))[:k]
    votes = Counter(labels[nearest])
    return max(sorted(votes), key=votes.get)  # a tied vote goes to the first name in the alphabet


# 2. A flower is its own nearest neighbour, so a fair test holds some flowers back: here 40% of them.
shuffled = np.random.default_rng(0).permutation(len(X))
train, test = shuffled[:90], shuffled[90:]
by_hand = np.array([predict(X[train], y[train], flower, k=8) for flower in X[test]])
print(f"From scratch, k = 8: {np.mean(by_hand == y[test]):.1%} of {len(test)} held-back flowers are right")

# 3. nearkin and scikit-learn do the same thing, faster.
for library, name in ((nearkin, "nearkin"), (sklearn.neighbors, "scikit-learn")):
    predicted = library.KNeighborsClassifier(8).fit(X[train], y[train]).predict(X[test])
    print(f"{name} agrees on {np.sum(predicted == by_hand)} of {len(test)}")

# 4. One split can be lucky. With five folds, every flower is held back once.
textbook = {"scale": "none", "weights": "uniform", "ties": "first", "column_weights": "equal"}
result = nearkin.evaluate(IRIS, k=8, folds=5, **textbook)
print(f"\nFive folds: {', '.join(f'{score:.1%}' for score in result.fold_scores)}; mean {result.score:.1%}")

# 5. A small k follows every odd flower, and a large k blurs the species together.
result = nearkin.evaluate(IRIS, k="1,3,5,10:110:10", **textbook)
print("\n  k  accuracy")
for k, score in result.by_k.items():
    print(f"{k:3}  {score:6.1%}  {'#' * round(50 * score)}")
print(f"\nThe curve peaks at k = {result.best_k}, but picking the peak flatters it.")
print(f"Choosing k inside each fold, without the flowers that score it, gives {result.score:.1%}.")
