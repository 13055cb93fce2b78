"""What `nearkin fit` and `nearkin predict` are timed against: the usual pandas and scikit-learn script.

python -m benchmarks.tables_script fit TRAIN.csv MODEL
python -m benchmarks.tables_script predict MODEL NEW.csv OUT.csv
"""

import sys

import joblib
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

TARGET = "outcome"
K = 5


def encoder(table: pd.DataFrame) -> ColumnTransformer:
    inputs = table.drop(columns=["id", TARGET])
    numbers = list(inputs.select_dtypes("number"))
    categories = [name for name in inputs if name not in numbers]
    return ColumnTransformer(
        [
            ("numbers", make_pipeline(SimpleImputer(), StandardScaler()), numbers),
            ("categories", OneHotEncoder(handle_unknown="ignore"), categories),
        ]
    )


def fit(table: pd.DataFrame) -> Pipeline:
    return make_pipeline(encoder(table), KNeighborsClassifier(K, weights="distance")).fit(
        table, table[TARGET]
    )


def predict(pipeline: Pipeline, new: pd.DataFrame) -> pd.DataFrame:
    pipeline[-1].n_jobs = -1 if len(new) > 1000 else 1  # starting threads costs more than a small job
    shares = pipeline.predict_proba(new)
    return new.assign(prediction=pipeline.classes_[shares.argmax(axis=1)], probability=shares.max(axis=1))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["fit", train, model]:
            joblib.dump(fit(pd.read_csv(train)), model)
        case ["predict", model, new, output]:
            predict(joblib.load(model), pd.read_csv(new)).to_csv(output, index=False)
        case _:
            sys.exit(__doc__)
