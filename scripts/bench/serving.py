"""Predictions on one core, against Python servers and a server that does nothing."""

import pickle
import resource
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np
import onnxmltools
import skl2onnx
import treelite
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn import ensemble, linear_model, svm

import datasets
import peer_boosting
from harness import CACHE, CORES, DATA, PEER_ENVIRONMENT, SCRIPTS, Server
from harness import data_folder, fitd, load, print_table, running

CONNECTIONS = 32
MANY_CONNECTIONS = 512
IDLE_CONNECTIONS = 10_000
BATCH_ROWS = 1000
BATCH_CONNECTIONS = 4
TURNS = 3

# For each model: the workload that it is trained on, fitd's request, and the peers' estimator.
MODELS: dict[str, tuple[str, str, Any]] = {
    "logistic": ("forest", "algorithm=logistic_regression", linear_model.LogisticRegression()),
    "forest": (
        "forest",
        "algorithm=random_forest",
        ensemble.RandomForestClassifier(random_state=0, n_jobs=len(CORES)),
    ),
    "svm": ("svm", "algorithm=svm&gamma=0.05", svm.SVC(gamma=0.05)),
    "boosting": (
        "tree",
        f"algorithm=gradient_boosting&{urlencode(peer_boosting.SETTINGS).lower()}",
        peer_boosting.estimator("LightGBM"),
    ),
}

TREE_MODELS = ("forest", "boosting")
PEERS = ("scikit-learn or LightGBM", "ONNX Runtime", "Treelite")


def bodies_for(name: str) -> tuple[Any, Any]:
    """The bodies of two requests: one row as an object, and a batch of rows."""
    rows = np.asarray(datasets.TABLES[MODELS[name][0]]().x_test)[:BATCH_ROWS].tolist()
    columns = [f"x{j}" for j in range(len(rows[0]))]
    return dict(zip(columns, rows[0])), {"columns": columns, "rows": rows}


def train(server: Server, name: str) -> None:
    workload, query, _ = MODELS[name]
    path = f"/v1/models/{name}/train?{query}&target=y&scale=false&validation=none&wait=600"
    server.call("POST", path, datasets.csv_of(workload, DATA).read_bytes())


def fitted(name: str) -> bytes:
    workload, _, model = MODELS[name]
    table = datasets.TABLES[workload]()
    model.fit(table.x, np.asarray(table.y).astype(int))
    if name in TREE_MODELS:
        model.set_params(n_jobs=1)
    return pickle.dumps(model)


def as_onnx(model: Any) -> bytes:
    if hasattr(model, "booster_"):
        inputs = [("X", FloatTensorType([None, model.n_features_in_]))]
        graph = onnxmltools.convert_lightgbm(model, initial_types=inputs, zipmap=False)
        # The converter declares one label, and ONNX Runtime would warn of every batch.
        graph.graph.output[0].type.tensor_type.shape.dim[0].dim_param = "rows"
    else:
        row = np.zeros((1, model.n_features_in_), np.float32)
        graph = skl2onnx.to_onnx(model, row, options={"zipmap": False})
    return bytes(graph.SerializeToString())


def save_for_treelite(model: Any, path: Path) -> None:
    if hasattr(model, "booster_"):
        treelite.frontend.from_lightgbm(model.booster_).serialize(path)
    else:
        treelite.sklearn.import_model(model).serialize(path)


def peer_models(name: str) -> list[Path]:
    """One model in the form of each peer that can serve it. The files are made on first use."""
    pickled, graph, trees = (DATA / f"{name}.{form}" for form in ("pickle", "onnx", "treelite"))
    if not pickled.exists():
        pickled.write_bytes(fitted(name))
    if not graph.exists():
        graph.write_bytes(as_onnx(pickle.loads(pickled.read_bytes())))
    if name not in TREE_MODELS:
        return [pickled, graph]
    if not trees.exists():
        save_for_treelite(pickle.loads(pickled.read_bytes()), trees)
    return [pickled, graph, trees]


def best_rates(urls: list[str], body: Any, connections: int, seconds: int) -> list[float]:
    """The servers take turns, and each keeps its best, since a machine's speed varies over time."""
    turns = [[load(url, body, connections, seconds).rate for url in urls] for _ in range(TURNS)]
    return [max(rates) for rates in zip(*turns)]


@contextmanager
def servers_of(name: str, folder: Path, row: Any) -> Iterator[list[str]]:
    """Starts fitd and then each peer on one core, and gives their URLs once they have answered."""
    with ExitStack() as stack:
        servers = [(stack.enter_context(fitd(folder, cores=CORES[:1])), f"/v1/models/{name}")]
        for model in peer_models(name):
            command = [CACHE / "stock/bin/python", SCRIPTS / "peer_serve.py", model, "{port}"]
            servers.append((stack.enter_context(running(command, CORES[:1], PEER_ENVIRONMENT)), ""))
        for server, path in servers:
            server.call("POST", f"{path}/predict", row)
        yield [f"{server.url}{path}/predict" for server, path in servers]


def compare() -> None:
    table = []
    with data_folder() as folder:
        with fitd(folder) as server:
            for name in MODELS:
                train(server, name)
        for name in MODELS:
            row, batch = bodies_for(name)
            with servers_of(name, folder, row) as urls:
                singles = best_rates(urls, row, CONNECTIONS, 1)
                # Batches get longer, since a slow server answers only a few in a second.
                batches = [BATCH_ROWS * r for r in best_rates(urls, batch, BATCH_CONNECTIONS, 2)]
            for size, (ours, *peers) in (("1 row", singles), (f"{BATCH_ROWS:,} rows", batches)):
                table.append(
                    [
                        f"{name}, {size}",
                        *(f"{rate:,.0f}" for rate in (ours, *peers)),
                        *[""] * (len(PEERS) - len(peers)),
                        f"**{ours / max(peers):.1f}**",
                    ]
                )
        print_table(["rows a second", "fitd", *PEERS, "ratio"], table)
        compare_with_null_server(folder)


def check_health(client: socket.socket) -> None:
    client.sendall(b"HEAD /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
    if not client.recv(4096).startswith(b"HTTP/1.1 200"):
        raise RuntimeError("an idle connection was refused or closed")


@contextmanager
def idle_connections(server: Server) -> Iterator[None]:
    """Each makes one call before the block, and one after it to show that it was still open."""
    address = ("127.0.0.1", int(server.url.rpartition(":")[2]))
    with ExitStack() as stack:
        clients = []
        for _ in range(IDLE_CONNECTIONS):
            clients.append(stack.enter_context(socket.create_connection(address)))
            check_health(clients[-1])
        yield
        for client in clients:
            check_health(client)


def compare_with_null_server(folder: Path) -> None:
    row, _ = bodies_for("logistic")
    _, descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))
    with fitd(folder, cores=CORES[:1]) as server, running(
        [CACHE / "null_server", "{port}"], CORES[:1]
    ) as null_server:
        url = f"{server.url}/v1/models/logistic/predict"
        loads = [(null_server.url, CONNECTIONS), (url, CONNECTIONS), (url, MANY_CONNECTIONS)]
        turns = [[load(to, row, count, 1).rate for to, count in loads] for _ in range(TURNS)]
        upper_bound, ours, with_many = (max(turn[side] for turn in turns) for side in range(3))
        with idle_connections(server):
            p99 = load(url, row, CONNECTIONS, 2).p99_milliseconds
    print_table(
        [
            "requests a second",
            "do-nothing server",
            f"fitd, {CONNECTIONS} connections",
            f"fitd, {MANY_CONNECTIONS} connections",
            f"p99 beside {IDLE_CONNECTIONS:,} idle, ms",
        ],
        [
            [
                "logistic, 1 row",
                f"{upper_bound:,.0f}",
                f"{ours:,.0f} (**{ours / upper_bound:.0%}**)",
                f"{with_many:,.0f} (**{with_many / ours:.0%}**)",
                f"**{p99:.2f}**",
            ]
        ],
    )
