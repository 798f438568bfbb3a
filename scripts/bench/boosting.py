"""Gradient boosting: the fit against three libraries."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

import datasets
import peer_boosting
from fits import fit_seconds, upload
from harness import CORES, DATA, PEER_ENVIRONMENT, SCRIPTS
from harness import data_folder, fitd, pinned, print_table

PEERS = ("LightGBM", "XGBoost", "scikit-learn")
LOSS_TOLERANCE = 0.01  # how far fitd's log loss may be above LightGBM's, as a fraction of it
REQUEST = {
    "algorithm": "gradient_boosting",
    "dataset": "rows",
    "target": "y",
    "validation": "none",
    "params": peer_boosting.SETTINGS,
}


def run_fitd(folder: Path) -> list[float]:
    """The seconds, log loss and peak."""
    with fitd(folder) as server:
        upload(server, "tree", datasets.csv_of("tree", DATA).read_bytes())
    with fitd(folder) as server:
        idle = server.megabytes("VmRSS")
        server.train("boosting", REQUEST)
        peak = server.megabytes("VmHWM") - idle
        seconds = fit_seconds(server, "boosting", REQUEST)
        held_out = datasets.csv_of("tree", DATA, held_out=True).read_bytes()
        loss = server.call("POST", "/v1/models/boosting/evaluate", held_out)["metrics"]["log_loss"]
    return [seconds, loss, peak]


def run_peer(peer: str, arrays: Path) -> list[float]:
    command = [sys.executable, SCRIPTS / "peer_boosting.py", peer, arrays]
    return list(json.loads(subprocess.check_output(pinned(command, CORES), env=PEER_ENVIRONMENT)))


def compare() -> None:
    table = datasets.tree()
    with data_folder() as folder:
        results = {"fitd": run_fitd(folder)}
        arrays: dict[str, Any] = vars(table)
        np.savez(folder / "table.npz", **arrays)
        results |= {peer: run_peer(peer, folder / "table.npz") for peer in PEERS}
    our_seconds, our_loss, _ = results["fitd"]
    print_table(
        ["boosting", "fit, s", "ratio to fitd", "test log loss", "peak, MB"],
        [
            [name, f"{seconds:.2f}", f"{seconds / our_seconds:.2f}", f"{loss:.5f}", f"{peak:.0f}"]
            for name, (seconds, loss, peak) in results.items()
        ],
    )
    if our_loss > (1 + LOSS_TOLERANCE) * results["LightGBM"][1]:
        raise SystemExit(f"boosting: the log loss is over {LOSS_TOLERANCE:.0%} above LightGBM's")
