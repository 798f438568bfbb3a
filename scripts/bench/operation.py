"""Measures uploads, latency during training, start-up and idle memory."""

import subprocess
import time

import pandas

import serving
from datasets import csv_of
from fits import timed
from harness import DATA, data_folder, fitd, load, print_table

STORED_MODELS = 1000


def upload() -> list[list[str]]:
    path = csv_of("linear", DATA)
    with data_folder() as folder, fitd(folder) as server:
        curl = ["curl", "-sSf", "--noproxy", "*", "-o", "/dev/null", "-T", str(path)]
        ours = min(
            timed(lambda: subprocess.run([*curl, f"{server.url}/v1/datasets/d{run}"], check=True))
            for run in range(3)
        )
    parse = min(timed(lambda: pandas.read_csv(path)) for _ in range(3))
    size = path.stat().st_size / 1e6
    return [
        [
            f"uploading {size:.0f} MB, parsed and on disk",
            f"{ours:.2f} s; pandas parses it in {parse:.2f} s: "
            f"**{parse / ours:.1f}** times as long",
        ]
    ]


def latency() -> list[list[str]]:
    row, _ = serving.bodies_for("logistic")
    with data_folder() as folder, fitd(folder) as server:
        serving.train(server, "logistic")
        path = "/v1/models/busy/train?algorithm=random_forest&target=y&n_estimators=1500"
        job = server.call("POST", path, csv_of("forest", DATA).read_bytes())
        p99 = load(
            f"{server.url}/v1/models/logistic/predict", row, connections=1, seconds=5
        ).p99_milliseconds
        if server.call("GET", f"/v1/jobs/{job['id']}")["state"] != "running":
            raise SystemExit("the forest was not training throughout")
    return [["p99 of a prediction while a forest trains on every core", f"{p99:.2f} ms"]]


def start() -> list[list[str]]:
    request = {"algorithm": "linear_regression", "data": [[1, 2], [2, 4], [3, 7]], "target": "x1"}
    times: list[float] = []
    sizes: list[float] = []
    with data_folder() as folder:
        with fitd(folder) as server:
            for index in range(STORED_MODELS):
                server.train(f"m{index}", request)
        for _ in range(3):
            started = time.perf_counter()
            with fitd(folder) as server:
                server.call("POST", f"/v1/models/m{STORED_MODELS // 2}/predict", [[4]])
                times.append(time.perf_counter() - started)
                sizes.append(server.megabytes("VmRSS"))
    return [
        [
            f"start to first prediction, with {STORED_MODELS:,} stored models",
            f"{1000 * min(times):.0f} ms",
        ],
        ["resident memory then", f"{max(sizes):.0f} MB"],
    ]


MEASUREMENTS = {"upload": upload, "latency": latency, "start": start}


def report(names: list[str]) -> None:
    print_table(["what", "result"], [row for name in names for row in MEASUREMENTS[name]()])
