#!/usr/bin/env python3
"""Starts a daemon on loopback and keeps it under a paced mix of calls for a fixed time.

Fails on any unexpected status, and if the daemon's memory, descriptors or data folder grow.
"""

import argparse
import gzip
import http.client
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SETTINGS = "--listen 127.0.0.1:0 --memory-limit 256M --keep-versions 3 --keep-jobs 50".split()
CLASSIFIERS = ["logistic_regression", "decision_tree", "random_forest", "naive_bayes", "svm"]
SAMPLES = 120
# How much each may grow from the run's second quarter to its last. The first is a warm-up.
ALLOWED_GROWTH = {"memory (MB)": 4, "descriptors": 4, "data folder (MB)": 16}


class Client:
    def __init__(self, port: int, seed: int) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        self.random = random.Random(seed)
        self.statuses: Counter[int] = Counter()

    def call(
        self, expected: int, method: str, path: str, body: bytes = b"", **named_headers: str
    ) -> bytes:
        headers = {name.replace("_", "-"): value for name, value in named_headers.items()}
        self.connection.request(method, path, body or None, headers)
        reply = self.connection.getresponse()
        content = reply.read()
        self.statuses[reply.status] += 1
        if reply.status != expected:
            raise RuntimeError(f"{method} {path} gave {reply.status}: {content[:300]!r}")
        return content

    def table(self, rows: int) -> bytes:
        lines = ["a,b,kind,y"]
        for _ in range(rows):
            a, b, kind = self.random.random(), self.random.random(), self.random.randrange(4)
            lines.append(f"{a:.4f},{b:.4f},k{kind},{'yes' if a > b else 'no'}")
        return "\n".join(lines).encode()


def predict(client: Client) -> None:
    client.call(200, "POST", "/v1/models/m/predict", b'{"a":0.3,"b":0.6,"kind":"k1"}')


def browse(client: Client) -> None:
    client.call(200, "POST", "/v1/models/m/predict", client.table(200), Accept="text/csv")
    client.call(200, "POST", "/v1/models/m/evaluate", client.table(50))
    for path in ("models", "models/m", "models/m/drift", "models/m/versions", "jobs", "datasets"):
        client.call(200, "GET", f"/v1/{path}")
    client.connection.close()


def send_bad_requests(client: Client) -> None:
    client.call(404, "POST", "/v1/models/absent/predict", b'{"a":1}')
    client.call(422, "POST", "/v1/models/m/predict", b'{"a":1}')
    client.call(422, "POST", "/v1/models/m/import", client.random.randbytes(500))
    client.connection.putrequest("PUT", "/v1/datasets/abandoned")
    client.connection.putheader("Content-Length", "100000")
    client.connection.endheaders(client.table(100))
    client.connection.close()


def upload(client: Client) -> None:
    compressed = gzip.compress(client.table(client.random.randrange(100, 5000)), 1)
    client.call(201, "PUT", "/v1/datasets/d", compressed, Content_Encoding="gzip")
    client.call(200, "POST", "/v1/datasets/d/rows", client.table(100))
    client.call(201, "POST", "/v1/models/k/train?algorithm=kmeans&dataset=d&wait=100")
    client.call(204, "DELETE", "/v1/datasets/d")


def retrain(client: Client) -> None:
    query = f"algorithm={client.random.choice(CLASSIFIERS)}&target=y&wait=100"
    job = json.loads(client.call(201, "POST", f"/v1/models/m/train?{query}", client.table(300)))
    version = json.dumps({"version": job["model"]["version"]}).encode()
    client.call(200, "PUT", "/v1/models/m/aliases/stable", version)
    exported = client.call(200, "GET", "/v1/models/m@stable/export")
    client.call(201, "POST", "/v1/models/copy/import", exported)
    client.call(204, "DELETE", "/v1/models/copy")


Activity = Callable[[Client], None]
PAUSES: dict[Activity, float] = {
    predict: 0.005,
    browse: 0.2,
    send_bad_requests: 0.2,
    upload: 1,
    retrain: 1,
}


def repeat(activity: Activity, client: Client, deadline: float) -> Counter[int]:
    while time.monotonic() < deadline:
        activity(client)
        time.sleep(PAUSES[activity])
    return client.statuses


def await_port(daemon: "subprocess.Popen[bytes]", log: Path) -> int:
    while daemon.poll() is None:
        if found := re.search(r"listening on http://127.0.0.1:(\d+) ", log.read_text()):
            return int(found[1])
        time.sleep(0.05)
    raise RuntimeError(f"the daemon did not start: {log.read_text()}")


def measure(pid: int, data: Path) -> dict[str, float]:
    resident = Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]
    return {
        "memory (MB)": int(resident) * 1024 / 1e6,
        "descriptors": len(list(Path(f"/proc/{pid}/fd").iterdir())),
        "data folder (MB)": sum(file.stat().st_size for file in data.glob("*.db*")) / 1e6,
    }


def soak(port: int, pid: int, data: Path, seconds: float) -> list[dict[str, float]]:
    retrain(Client(port, 0))
    deadline = time.monotonic() + seconds
    samples = []
    with ThreadPoolExecutor(len(PAUSES)) as pool:
        runs = [
            pool.submit(repeat, activity, Client(port, seed), deadline)
            for seed, activity in enumerate(PAUSES, 1)
        ]
        for _ in range(SAMPLES):
            samples.append(measure(pid, data))
            time.sleep(seconds / SAMPLES)
    statuses: Counter[int] = sum((run.result() for run in runs), Counter())
    print(f"{statuses.total()} calls in {seconds:.0f} s:", dict(sorted(statuses.items())))
    return samples


def is_steady(name: str, values: list[float]) -> bool:
    quarter = len(values) // 4
    early = statistics.median(values[quarter : 2 * quarter])
    late = statistics.median(values[-quarter:])
    steady = late - early <= ALLOWED_GROWTH[name]
    print(f"{name}: {early:.1f}, then {late:.1f}, at most {max(values):.1f}", end="")
    print("" if steady else " GROWING")
    return steady


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fitd")
    parser.add_argument("--seconds", type=float, default=600)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory(prefix="fitd-soak-") as folder:
        data, log = Path(folder, "data"), Path(folder, "log")
        with log.open("wb") as output:
            command = [arguments.fitd, "--data-dir", str(data), *SETTINGS]
            daemon = subprocess.Popen(command, stderr=output)
        try:
            samples = soak(await_port(daemon, log), daemon.pid, data, arguments.seconds)
        finally:
            daemon.terminate()
            if daemon.wait() != 0:
                print(f"the daemon exited with {daemon.returncode}:", log.read_text()[-3000:])
    steady = [is_steady(name, [sample[name] for sample in samples]) for name in ALLOWED_GROWTH]
    return 0 if all(steady) and daemon.returncode == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
