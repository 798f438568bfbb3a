"""Predictions on one core, against Python servers and a server that does nothing."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import skl2onnx
from sklearn import ensemble, linear_model, svm

import datasets
from harness import CACHE, CORES, DATA, PEER_ENVIRONMENT, SCRIPTS, Server
from harness import data_folder, fitd, load, print_table, running

CONNECTIONS = 32
BATCH_ROWS = 1000
BATCH_CONNECTIONS = 4

# For each model: the workload that it is trained on, fitd's request, and the peers' estimator.
MODELS: dict[str, tuple[str, str, Any]] = {
    "logistic": ("forest", "algorithm=logistic_regression", linear_model.LogisticRegression()),
    "forest": (
        "forest",
        "algorithm=random_forest",
        ensemble.RandomForestClassifier(random_state=0),
    ),
    "svm": ("svm", "algorithm=svm&gamma=0.05", svm.SVC(gamma=0.05)),
}


def bodies_for(name: str) -> tuple[Any, Any]:
    """The bodies of two requests: one row as an object, and a batch of rows."""
    rows = np.asarray(datasets.TABLES[MODELS[name][0]]().x_test)[:BATCH_ROWS].tolist()
    columns = [f"x{j}" for j in range(len(rows[0]))]
    return dict(zip(columns, rows[0])), {"columns": columns, "rows": rows}


def train(server: Server, name: str) -> None:
    workload, query, _ = MODELS[name]
    path = f"/v1/models/{name}/train?{query}&target=y&scale=false&validation=none&wait=600"
    server.call("POST", path, datasets.csv_of(workload, DATA).read_bytes())


def peer_models(name: str) -> list[Path]:
    """The scikit-learn model and its ONNX form, which are made on first use."""
    pickled, converted = DATA / f"{name}.pickle", DATA / f"{name}.onnx"
    if not converted.exists():
        workload, _, model = MODELS[name]
        table = datasets.TABLES[workload]()
        model.fit(table.x, np.asarray(table.y).astype(int))
        pickled.write_bytes(pickle.dumps(model))
        graph = skl2onnx.to_onnx(model, table.x[:1].astype(np.float32), options={"zipmap": False})
        converted.write_bytes(graph.SerializeToString())
    return [pickled, converted]


def rates(url: str, row: Any, batch: Any) -> tuple[float, float]:
    return load(url, row, CONNECTIONS).rate, BATCH_ROWS * load(url, batch, BATCH_CONNECTIONS).rate


def compare() -> None:
    table = []
    with data_folder() as folder:
        with fitd(folder) as server:
            for name in MODELS:
                train(server, name)
        for name in MODELS:
            row, batch = bodies_for(name)
            with fitd(folder, cores=CORES[:1]) as server:
                server.call("POST", f"/v1/models/{name}/predict", row)
                results = [rates(f"{server.url}/v1/models/{name}/predict", row, batch)]
            for model in peer_models(name):
                command = [CACHE / "stock/bin/python", SCRIPTS / "peer_serve.py", model, "{port}"]
                with running(command, CORES[:1], PEER_ENVIRONMENT) as server:
                    results.append(rates(f"{server.url}/predict", row, batch))
            for size, (ours, *peers) in zip(("1 row", f"{BATCH_ROWS:,} rows"), zip(*results)):
                table.append(
                    [
                        f"{name}, {size}",
                        *(f"{rate:,.0f}" for rate in (ours, *peers)),
                        f"**{ours / max(peers):.1f}**",
                    ]
                )
        print_table(["rows a second", "fitd", "scikit-learn", "ONNX Runtime", "ratio"], table)
        compare_with_null_server(folder)


def compare_with_null_server(folder: Path) -> None:
    """The two take turns, and each keeps its best, since a machine's speed varies over time."""
    row, _ = bodies_for("logistic")
    with fitd(folder, cores=CORES[:1]) as server, running(
        [CACHE / "null_server", "{port}"], CORES[:1]
    ) as null_server:
        url = f"{server.url}/v1/models/logistic/predict"
        turns = [
            [load(to, row, CONNECTIONS, 2).rate for to in (url, null_server.url)] for _ in range(3)
        ]
        ours, upper_bound = (max(turn[side] for turn in turns) for side in (0, 1))
        many_clients = [load(url, row, connections, 2).rate for connections in (128, 256, 512)]
    cells = [
        f"{upper_bound:,.0f}",
        f"{ours:,.0f} (**{ours / upper_bound:.0%}**)",
        *(f"{rate:,.0f}" for rate in many_clients),
    ]
    print_table(
        ["requests a second", "do-nothing server", "32 connections", "128", "256", "512"],
        [["logistic, 1 row", *cells]],
    )
