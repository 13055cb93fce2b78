"""What `nearkin evaluate FILE` replaces, at its plainest: one k, five folds, and only numeric columns."""

import sys

import pandas as pd
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

if __name__ == "__main__":
    table = pd.read_csv(sys.argv[1])
    model = make_pipeline(StandardScaler(), KNeighborsClassifier(5))
    print(cross_val_score(model, table.iloc[:, :-1], table.iloc[:, -1]).mean())
