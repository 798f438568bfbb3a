"""Gradient boosting: the fit against three libraries, and a batch against ONNX Runtime."""

import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxmltools
import onnxruntime
from onnxmltools.convert.common.data_types import FloatTensorType

import datasets
import peer_boosting
from fits import fit_seconds, timed, upload
from harness import CORES, DATA, PEER_ENVIRONMENT, SCRIPTS
from harness import data_folder, fitd, load, pinned, print_table
from serving import BATCH_CONNECTIONS, BATCH_ROWS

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
    """The seconds, log loss and peak. The model stays in the folder."""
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


def fitd_rate(folder: Path, batch: datasets.Array) -> float:
    body = {"columns": [f"x{j}" for j in range(batch.shape[1])], "rows": batch.tolist()}
    with fitd(folder, cores=CORES[:1]) as server:
        path = "/v1/models/boosting/predict"
        server.call("POST", path, body)
        return BATCH_ROWS * load(server.url + path, body, BATCH_CONNECTIONS).rate


def onnx_rate(table: datasets.Table, batch: datasets.Array) -> float:
    """Runs LightGBM's model of the same settings, on one thread."""
    model = peer_boosting.estimator("LightGBM").fit(table.x, np.asarray(table.y).astype(int))
    inputs = [("X", FloatTensorType([None, batch.shape[1]]))]
    graph = onnxmltools.convert_lightgbm(model, initial_types=inputs, zipmap=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    rows = {"X": batch.astype(np.float32)}
    seconds = [timed(lambda: session.run(["probabilities"], rows)) for _ in range(100)]
    return BATCH_ROWS / statistics.fmean(seconds)


def compare() -> None:
    table = datasets.tree()
    batch = np.asarray(table.x_test)[:BATCH_ROWS]
    with data_folder() as folder:
        results = {"fitd": run_fitd(folder)}
        rates = [fitd_rate(folder, batch), onnx_rate(table, batch)]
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
    cells = [*(f"{rate:,.0f}" for rate in rates), f"**{rates[0] / rates[1]:.1f}**"]
    print_table(
        ["rows a second", "fitd, over HTTP", "ONNX Runtime, no HTTP", "ratio"],
        [[f"boosting, {BATCH_ROWS:,} rows", *cells]],
    )
    if our_loss > (1 + LOSS_TOLERANCE) * results["LightGBM"][1]:
        raise SystemExit(f"boosting: the log loss is over {LOSS_TOLERANCE:.0%} above LightGBM's")
