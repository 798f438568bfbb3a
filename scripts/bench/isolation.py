"""The isolation forest's fit and scoring, against scikit-learn's."""

from statistics import fmean
from typing import Any

import joblib
from sklearn import ensemble, metrics

import datasets
from fits import fit_seconds, upload
from harness import CORES, DATA, data_folder, fitd, print_table
from peer_fit import best_of_three

CONTAMINATION = 0.01
AUC_SEEDS = range(5)  # One forest's AUC varies with its seed, so several are averaged.
AUC_TOLERANCE = 0.01


def request_for(contamination: float | str, seed: int = 0) -> dict[str, Any]:
    return {
        "algorithm": "isolation_forest",
        "dataset": "rows",
        "exclude": ["y"],
        "seed": seed,
        "params": {"contamination": contamination},
    }


def run_fitd(table: datasets.Table) -> tuple[list[float], float]:
    """The seconds of the two fits and of scoring, and the AUC."""
    with data_folder() as folder, fitd(folder) as server:
        upload(server, "isolation", datasets.csv_of("isolation", DATA).read_bytes())
        held_out = datasets.csv_of("isolation", DATA, held_out=True).read_bytes()

        def score(name: str) -> Any:
            return server.call("POST", f"/v1/models/{name}/predict", held_out)["scores"]

        requests = request_for("auto"), request_for(CONTAMINATION)
        seconds = [fit_seconds(server, "timed", request) for request in requests]
        seconds.append(best_of_three(lambda: score("timed"))[0])
        aucs = []
        for seed in AUC_SEEDS:
            server.train(f"seed{seed}", request_for("auto", seed))
            aucs.append(metrics.roc_auc_score(table.y_test, score(f"seed{seed}")))
    return seconds, fmean(aucs)


def run_peer(table: datasets.Table) -> tuple[list[float], float]:
    def fit(contamination: float | str, seed: int = 0, threads: int = 1) -> Any:
        forest = ensemble.IsolationForest(
            contamination=contamination, random_state=seed, n_jobs=threads
        )
        return forest.fit(table.x)

    forests = [fit("auto", seed) for seed in AUC_SEEDS]
    aucs = [metrics.roc_auc_score(table.y_test, -f.score_samples(table.x_test)) for f in forests]

    def seconds_on(threads: int) -> list[float]:
        with joblib.parallel_config("threading", n_jobs=threads):
            return [
                best_of_three(lambda: fit("auto", threads=threads))[0],
                best_of_three(lambda: fit(CONTAMINATION, threads=threads))[0],
                best_of_three(lambda: forests[0].score_samples(table.x_test))[0],
            ]

    # A second thread sometimes slows scikit-learn down, so it gets the better of the two times.
    return [min(pair) for pair in zip(seconds_on(1), seconds_on(len(CORES)))], fmean(aucs)


def compare() -> None:
    table = datasets.isolation()
    (ours, our_auc), (theirs, their_auc) = run_fitd(table), run_peer(table)
    steps = ["fit, s", "fit with contamination, s", f"scoring {datasets.HELD_OUT:,} rows, s"]
    lines = [
        [step, f"{seconds:.3f}", f"{peer_seconds:.3f}", f"**{peer_seconds / seconds:.1f}**"]
        for step, seconds, peer_seconds in zip(steps, ours, theirs)
    ]
    lines.append(["test AUC", f"{our_auc:.4f}", f"{their_auc:.4f}", ""])
    print_table(["isolation", "fitd", "scikit-learn", "ratio"], lines)
    if our_auc < their_auc - AUC_TOLERANCE:
        raise SystemExit(f"isolation: the AUC is over {AUC_TOLERANCE} below scikit-learn's")
