"""Fits the boosting workload with one peer, and prints its seconds, log loss and peak as JSON.

Usage: peer_boosting.py PEER FILE, where FILE holds the arrays of a datasets.Table. Each peer has a
process of its own, so that the peak is its alone.
"""

import json
import os
import sys
from typing import Any

import lightgbm
import numpy as np
import xgboost
from sklearn import ensemble, metrics

from harness import resident_megabytes
from peer_fit import THREADS, best_of_three

# fitd's parameters have scikit-learn's names.
SETTINGS: dict[str, Any] = {
    "max_iter": 200,
    "max_leaf_nodes": 63,
    "learning_rate": 0.1,
    "min_samples_leaf": 20,
    "max_bins": 255,
    "l2_regularization": 0,
    "early_stopping": False,
}


def estimator(peer: str) -> Any:
    if peer == "scikit-learn":
        return ensemble.HistGradientBoostingClassifier(random_state=0, **SETTINGS)
    common = {
        "n_estimators": SETTINGS["max_iter"],
        "learning_rate": SETTINGS["learning_rate"],
        "max_bin": SETTINGS["max_bins"],
        "reg_lambda": SETTINGS["l2_regularization"],
        "n_jobs": THREADS,
    }
    leaves, rows = SETTINGS["max_leaf_nodes"], SETTINGS["min_samples_leaf"]
    if peer == "LightGBM":
        return lightgbm.LGBMClassifier(
            num_leaves=leaves, min_child_samples=rows, verbose=-1, **common
        )
    # XGBoost limits a leaf's Hessians and not its rows. Its default of 1 is 4 to about 20 rows.
    return xgboost.XGBClassifier(max_leaves=leaves, max_depth=0, grow_policy="lossguide", **common)


def measure(peer: str, path: str) -> tuple[float, float, float]:
    idle = resident_megabytes(os.getpid(), "VmRSS")
    arrays = np.load(path)
    x, y, peaks = arrays["x"], arrays["y"], []

    def fit() -> Any:
        model = estimator(peer).fit(x, y)
        peaks.append(resident_megabytes(os.getpid(), "VmHWM") - idle)
        return model

    seconds, model = best_of_three(fit)
    loss = metrics.log_loss(arrays["y_test"], model.predict_proba(arrays["x_test"]))
    return seconds, float(loss), peaks[0]


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:3])))
