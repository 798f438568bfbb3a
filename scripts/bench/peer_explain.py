"""Times shap's path-dependent TreeSHAP. It reads trees and rows as JSON, and prints the seconds a
row and the contributions."""

import json
import sys
import time

import numpy as np
import shap


def main() -> None:
    problem = json.load(sys.stdin)
    trees = [{key: np.array(items) for key, items in tree.items()} for tree in problem["trees"]]
    explainer = shap.TreeExplainer({"trees": trees}, feature_perturbation="tree_path_dependent")
    times, contributions = [], []
    for rows in np.array_split(np.array(problem["rows"]), 2):
        started = time.perf_counter()
        contributions += explainer.shap_values(rows, check_additivity=False).tolist()
        times.append((time.perf_counter() - started) / len(rows))
    json.dump([min(times), contributions], sys.stdout)


if __name__ == "__main__":
    main()
