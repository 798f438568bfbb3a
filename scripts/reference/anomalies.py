"""Reference cases for anomaly detection."""

from collections.abc import Iterator

import numpy as np
from sklearn.ensemble import IsolationForest

import tables
from case import Case, Json, TableCase
from tables import NUMBERS

TREES = 3000  # The two forests draw different trees, so only the means of many can agree.


def isolation_forest() -> Iterator[Case]:
    common = {"algorithm": "isolation_forest", "task": "anomaly_detection"}
    variants: list[dict[str, Json]] = [
        {},
        {"max_samples": 64, "contamination": 0.1},
        {"max_samples": 0.5, "max_features": 2, "contamination": 0.25},
    ]
    for params in variants:
        case = TableCase(tables.mixed(), NUMBERS, n_estimators=TREES, **common, **params)
        forest = IsolationForest(n_estimators=TREES, random_state=0, **params).fit(case.x)
        case.expect("details.max_samples", forest.max_samples_)
        if "contamination" in params:  # fitd's auto is not scikit-learn's fixed threshold.
            flagged = np.mean(forest.predict(case.x) == -1)
            case.expect("details.threshold", -forest.offset_, atol=0.01)
            case.expect("metrics.training.anomaly_fraction", flagged, atol=0)
        in_range = (case.x_new >= case.x.min(axis=0)) & (case.x_new <= case.x.max(axis=0))
        for row, score in enumerate(-forest.score_samples(case.x_new)):
            # Unlike scikit-learn, fitd scores a row higher for lying beyond the training range.
            if in_range[row].all():
                case.expect_reply("predict", f"scores.{row}", score, atol=0.01)
        yield case


ALGORITHMS = [isolation_forest]
