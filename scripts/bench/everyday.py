"""Whole training calls on mixed, textual and wide tables, against scikit-learn's pipelines."""

import io
import os
import time
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas
import polars
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ShuffleSplit, cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

import everyday_tables
from harness import data_folder, fitd, print_table


@dataclass(frozen=True)
class Case:
    table: str
    query: str
    peers: dict[str, Any] = field(default_factory=dict)  # the first fits the same kind of model


def mixed_pipeline(estimator: Any, scale: bool) -> Any:
    numbers = make_pipeline(SimpleImputer(), StandardScaler() if scale else "passthrough")
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
        sparse_threshold=0,
    )
    return make_pipeline(encoder, estimator)


def text_pipeline(estimator: Any) -> Any:
    return make_pipeline(make_column_transformer((CountVectorizer(), "text")), estimator)


CASES = {
    "mixed, logistic": Case(
        "mixed",
        "algorithm=logistic_regression",
        {"scikit-learn": mixed_pipeline(LogisticRegression(max_iter=1000), True)},
    ),
    "mixed, forest": Case(
        "mixed",
        "algorithm=random_forest",
        {"scikit-learn": mixed_pipeline(RandomForestClassifier(n_jobs=2, random_state=0), False)},
    ),
    "mixed, unscaled linear SVM": Case(
        "mixed",
        "algorithm=svm&kernel=linear&scale=false&validation=none",
        {"LIBLINEAR": mixed_pipeline(LinearSVC(loss="hinge", random_state=0), False)},
    ),
    "texts, logistic": Case(
        "texts",
        "algorithm=logistic_regression&validation=none",
        {
            "scikit-learn": text_pipeline(LogisticRegression(max_iter=1000)),
            "LIBLINEAR": text_pipeline(OneVsRestClassifier(LogisticRegression(solver="liblinear"))),
        },
    ),
    "wide, auto": Case("wide", "algorithm=auto"),
}


def split_table(name: str) -> tuple[bytes, bytes]:
    """CSV files of training rows and test rows."""
    if name == "mixed" and (folder := os.environ.get("FOLDER")):
        text = (Path(folder) / "adult.csv").read_bytes().replace(b", ", b",")
        table = polars.read_csv(text, null_values="?").rename({"income": "y"}).drop_nulls("y")
        rows = len(table) * 4 // 5
    else:
        generate, rows = everyday_tables.TABLES[name]
        table = generate(rows * 5 // 4)
    return table[:rows].write_csv().encode(), table[rows:].write_csv().encode()


def outcome(seconds: float, accuracy: float, converged: bool) -> list[str]:
    return [f"{seconds:.2f}", f"{accuracy:.4f}" + ("" if converged else ", unconverged")]


def run_fitd(query: str, train: bytes, test: bytes) -> tuple[float, float, bool]:
    with data_folder() as folder, fitd(folder) as server:
        started = time.perf_counter()
        server.call("POST", f"/v1/models/m/train?wait=600&target=y&{query}", train)
        seconds = time.perf_counter() - started
        accuracy = server.call("POST", "/v1/models/m/evaluate", test)["metrics"]["accuracy"]
        details = server.call("GET", "/v1/models/m")["details"]
        return seconds, accuracy, details.get("converged", True)


def run_peer(
    pipeline: Any, validates: bool, train: bytes, test: bytes
) -> tuple[float, float, bool]:
    with warnings.catch_warnings(record=True) as caught:
        started = time.perf_counter()
        x = pandas.read_csv(io.BytesIO(train))
        y = x.pop("y")
        if validates:  # as fitd does on a table of this size
            cross_validate(pipeline, x, y, cv=ShuffleSplit(1, test_size=0.2, random_state=0))
        pipeline.fit(x, y)
        seconds = time.perf_counter() - started
    x = pandas.read_csv(io.BytesIO(test))
    y = x.pop("y")
    return seconds, pipeline.score(x, y), all(w.category != ConvergenceWarning for w in caught)


def compare() -> None:
    rows = []
    for name, case in CASES.items():
        train, test = split_table(case.table)
        ours = run_fitd(case.query, train, test)
        rows.append([name, "fitd", *outcome(*ours), ""])
        for index, (peer, pipeline) in enumerate(case.peers.items()):
            theirs = run_peer(pipeline, "validation=none" not in case.query, train, test)
            if index == 0 and (ours[1] < theirs[1] - 0.01 or not ours[2]):
                raise SystemExit(f"{name}: fitd has {outcome(*ours)}, {peer} {outcome(*theirs)}")
            rows.append(["", peer, *outcome(*theirs), f"**{theirs[0] / ours[0]:.1f}**"])
    print_table(["everyday", "by", "seconds", "test accuracy", "ratio"], rows)
