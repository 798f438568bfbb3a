"""The ten fits, against the fastest peer of equal quality."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars

from datasets import csv_of
from harness import CACHE, CORES, DATA, PEER_ENVIRONMENT, SCRIPTS, Server
from harness import data_folder, fitd, pinned, print_table

RUNS = 5
ENVIRONMENTS = {
    "scikit-learn": "stock",
    "Eclat": "stock",
    "oneDAL": "intel",
    "MKL": "intel",
    "faiss": "faiss",
}
USUAL_PEERS = ("scikit-learn", "oneDAL")
# faiss has only single precision, whose rounding sends the iterations down a different path.
PEER_TOLERANCES = {"faiss": 5e-4}


@dataclass(frozen=True)
class Workload:
    algorithm: str
    measure: str
    tolerance: float  # the largest relative difference in `measure` between fitd and a peer
    params: dict[str, Any] = field(default_factory=dict)
    peers: tuple[str, ...] = USUAL_PEERS


WORKLOADS = {
    "linear": Workload("linear_regression", "r2", 1e-6),
    "logistic": Workload("logistic_regression", "objective", 1e-4),
    "svm": Workload("svm", "accuracy", 1e-3, {"gamma": 0.05}),
    "tree": Workload("decision_tree", "accuracy", 1e-2),
    "forest": Workload("random_forest", "accuracy", 1e-2),
    "naive_bayes": Workload("naive_bayes", "accuracy", 1e-4, peers=("scikit-learn",)),
    "kmeans": Workload(
        "kmeans", "inertia", 1e-6, {"max_iter": 30, "tol": 0}, (*USUAL_PEERS, "MKL", "faiss")
    ),
    "pca": Workload("pca", "variance", 1e-6, {"n_components": 10}, (*USUAL_PEERS, "MKL")),
    "kernel_pca": Workload(
        "kernel_pca",
        "eigenvalues",
        1e-6,
        {"n_components": 5, "gamma": 0.05},
        ("scikit-learn", "MKL"),
    ),
    "rules": Workload(
        "association_rules",
        "rules",
        0,
        {"min_support": 0.0002, "min_confidence": 0.6, "max_consequent": 1},
        ("Eclat",),
    ),
}


def request_for(name: str) -> dict[str, Any]:
    workload = WORKLOADS[name]
    params = dict(workload.params)
    if name == "kmeans":
        params["init"] = polars.read_csv(csv_of(name, DATA), n_rows=64).rows()
    target = {"target": "y"} if workload.measure in ("r2", "objective", "accuracy") else {}
    return {
        "algorithm": workload.algorithm,
        "dataset": "rows",
        "params": params,
        "scale": False,
        "validation": "none",
        **target,
    }


def upload(server: Server, name: str, body: bytes) -> Any:
    return server.call(
        "PUT", "/v1/datasets/rows" + ("?format=baskets" if name == "rules" else ""), body
    )


def fit_seconds(server: Server, name: str, request: dict[str, Any]) -> float:
    return float(min(server.train(name, request)["timing"]["fit_seconds"] for _ in range(RUNS)))


def quality_of(server: Server, name: str) -> float:
    model, measure = server.call("GET", f"/v1/models/{name}"), WORKLOADS[name].measure
    details = model["details"]
    if measure in ("r2", "accuracy"):
        held_out = csv_of(name, DATA, held_out=True).read_bytes()
        return float(
            server.call("POST", f"/v1/models/{name}/evaluate", held_out)["metrics"][measure]
        )
    if measure == "objective":
        penalty = sum(weight**2 for weight in details["coefficients"].values()) / 2
        return float(model["metrics"]["training"]["log_loss"] * model["rows"] + penalty)
    value = details["explained_variance" if measure == "variance" else measure]
    return float(sum(value) if isinstance(value, list) else value)


def run_peer(name: str, peer: str) -> tuple[float, float]:
    command = [CACHE / ENVIRONMENTS[peer] / "bin/python", SCRIPTS / "peer_fit.py", name, peer]
    seconds, quality = json.loads(
        subprocess.check_output(pinned(command, CORES), env=PEER_ENVIRONMENT)
    )
    return seconds, quality


def timed(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def file_to_answer(server: Server, name: str, request: dict[str, Any], path: Path) -> None:
    """From the CSV file to a first answer, in the one call that a user would make."""
    query = {key: value for key, value in request.items() if key != "dataset"}
    query |= {"wait": 600, "format": "baskets" if name == "rules" else "csv"}
    pairs = (
        f"{k}={v if isinstance(v, str) else json.dumps(v, separators=(',', ':'))}"
        for k, v in query.items()
    )
    url = f"{server.url}/v1/models/{name}/train?{'&'.join(pairs)}"
    subprocess.run(
        ["curl", "-sSfg", "--noproxy", "*", "-o", "/dev/null", "-X", "POST", "-T", path, url],
        check=True,
    )
    if name == "rules":
        server.call("GET", f"/v1/models/{name}/rules?limit=1")
        return
    with path.open("rb") as file:
        first_row = file.readline() + file.readline()
    server.call(
        "POST", f"/v1/models/{name}/{'transform' if 'pca' in name else 'predict'}", first_row
    )


def peer_parse_seconds(name: str, path: Path) -> float:
    if name == "rules":
        return timed(lambda: [line.split(",") for line in path.read_text().splitlines()])
    return min(timed(lambda: polars.read_csv(path).to_numpy()) for _ in range(2))


@dataclass
class Result:
    seconds: float
    avx2_seconds: float
    tenth_of_rows_seconds: float
    file_to_answer_seconds: float
    quality: float
    peak_megabytes: float
    data_megabytes: float
    model_megabytes: float


def run_fitd(name: str) -> Result:
    path, request = csv_of(name, DATA), request_for(name)
    body = path.read_bytes()
    with data_folder() as folder:
        with fitd(folder) as server:
            profile = upload(server, name, body)
        with fitd(folder) as server:
            idle = server.megabytes("VmRSS")
            server.train(name, request)
            peak = server.megabytes("VmHWM") - idle
        stored = (folder / "models.db").stat().st_size / 1e6
        with fitd(folder, "--simd", "avx2") as server:
            avx2_seconds = fit_seconds(server, name, request)
        with fitd(folder) as server:
            seconds, quality = fit_seconds(server, name, request), quality_of(server, name)
            file_to_answer_seconds = min(
                timed(lambda: file_to_answer(server, name, request, path)) for _ in range(2)
            )
            upload(server, name, body[: body.index(b"\n", len(body) // 10)])
            if name == "rules":  # On a tenth of the baskets, the same support is only 2 baskets.
                request["params"]["min_support"] *= 10
            tenth_of_rows_seconds = fit_seconds(server, name, request)
    cells = (
        body.count(b",") + profile["rows"]
        if name == "rules"
        else profile["rows"] * len(profile["columns"])
    )
    return Result(
        seconds,
        avx2_seconds,
        tenth_of_rows_seconds,
        file_to_answer_seconds,
        quality,
        peak,
        cells * 8 / 1e6,
        stored,
    )


def compare(names: list[str]) -> None:
    speeds, sizes, ratios = [], [], []
    for name in names:
        workload, ours = WORKLOADS[name], run_fitd(name)
        peers = {peer: run_peer(name, peer) for peer in workload.peers}
        for peer, (_, quality) in peers.items():
            tolerance = PEER_TOLERANCES.get(peer, workload.tolerance)
            if abs(quality - ours.quality) > tolerance * abs(quality):
                raise SystemExit(
                    f"{name}: {workload.measure} is {ours.quality}, but {peer} has {quality}"
                )
        fastest = min(peers, key=lambda peer: peers[peer][0])
        peer_seconds, peer_quality = peers[fastest]
        peer_file_to_answer_seconds = peer_parse_seconds(name, csv_of(name, DATA)) + peer_seconds
        ratios.append((peer_seconds / ours.seconds, peer_seconds / ours.avx2_seconds))
        stock = f"{peers['scikit-learn'][0]:.3f}" if "scikit-learn" in peers else ""
        speeds.append(
            [
                name,
                f"{ours.seconds:.3f}",
                stock,
                f"{peer_seconds:.3f} {fastest}",
                f"**{ratios[-1][0]:.1f}**",
                f"{ratios[-1][1]:.1f}",
                f"{workload.measure} {ours.quality:.7g}; {peer_quality:.7g}",
            ]
        )
        sizes.append(
            [
                name,
                f"{ours.file_to_answer_seconds:.2f}",
                f"{peer_file_to_answer_seconds:.2f}",
                f"**{peer_file_to_answer_seconds / ours.file_to_answer_seconds:.1f}**",
                f"{ours.seconds / ours.tenth_of_rows_seconds:.1f}",
                f"{ours.data_megabytes:.1f}",
                f"{ours.peak_megabytes:.0f}",
                f"{ours.model_megabytes:.1f}",
            ]
        )
    best, avx2 = (statistics.geometric_mean(column) for column in zip(*ratios))
    speeds.append(["geometric mean", "", "", "", f"**{best:.1f}**", f"{avx2:.1f}", ""])
    print_table(
        [
            "fit",
            "fitd, s",
            "scikit-learn, s",
            "fastest peer, s",
            "ratio",
            "on AVX2",
            "quality: fitd; peer",
        ],
        speeds,
    )
    print_table(
        [
            "file to answer",
            "fitd, s",
            "polars and peer, s",
            "ratio",
            "time for 10× rows",
            "data, MB",
            "peak, MB",
            "model, MB",
        ],
        sizes,
    )
