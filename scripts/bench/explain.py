"""/explain against the shap package, on the same trees and one core each."""

import json
import subprocess
from typing import Any

import numpy as np

import datasets
from fits import upload
from harness import CACHE, CORES, DATA, PEER_ENVIRONMENT, SCRIPTS, Server
from harness import data_folder, fitd, pinned, print_table
from peer_fit import best_of_three

BATCH_ROWS = 1_000
PEER_ROWS = 16  # shap explains one row after another, so a few give its rate.
TOLERANCE = 1e-9


def exported_tree(nodes: list[Any], columns: list[str], label: str, trees: int) -> dict[str, Any]:
    """The nodes from /tree in shap's format. A forest averages, and boosting adds."""

    def value(node: Any) -> float:
        if "probabilities" in node:
            return float(node["probabilities"].get(label, 0) / trees)
        return float(node["prediction"])

    return {
        "children_left": [(node["children"] or [-1])[0] for node in nodes],
        "children_right": [(node["children"] or [-1])[-1] for node in nodes],
        "children_default": [node.get("fallback", -1) for node in nodes],
        "features": [columns.index(node["feature"]) if node["children"] else -1 for node in nodes],
        "thresholds": [node.get("threshold", 0.0) for node in nodes],
        "values": [[value(node)] for node in nodes],
        "node_sample_weight": [float(node["weight"]) for node in nodes],
    }


def run_peer(server: Server, name: str, lines: list[bytes], explanation: Any) -> Any:
    """shap's seconds a row, and its contributions for the first rows."""
    columns, label = list(explanation["contributions"]), str(explanation["class"])
    count = server.call("GET", f"/v1/models/{name}/tree?depth=0")["trees"]
    replies = (server.call("GET", f"/v1/models/{name}/tree?index={i}") for i in range(count))
    problem = {
        "trees": [exported_tree(reply["nodes"], columns, label, count) for reply in replies],
        "rows": np.loadtxt(lines[1 : 1 + PEER_ROWS], delimiter=",")[:, :-1].tolist(),
    }
    command = pinned([CACHE / "shap/bin/python", SCRIPTS / "peer_explain.py"], CORES[:1])
    output = subprocess.check_output(
        command, input=json.dumps(problem), text=True, env=PEER_ENVIRONMENT
    )
    return json.loads(output)


def compare_model(server: Server, name: str, lines: list[bytes]) -> list[str]:
    """`lines` are a CSV of numbers, whose last column is the target."""

    def explain(rows: int) -> tuple[float, Any]:
        path, body = f"/v1/models/{name}/explain", b"".join(lines[: 1 + rows])
        seconds, reply = best_of_three(lambda: server.call("POST", path, body))
        return seconds / rows, reply["explanations"]

    (alone, _), (in_batch, explanations) = explain(1), explain(BATCH_ROWS)
    theirs, expected = run_peer(server, name, lines, explanations[0])
    found = [list(row["contributions"].values()) for row in explanations[:PEER_ROWS]]
    difference = np.abs(np.array(found) - expected).max()
    if not difference <= TOLERANCE:
        raise SystemExit(f"{name}: a contribution differs from shap's by {difference:.1e}")
    times = [f"{1000 * seconds:.3g}" for seconds in (theirs, alone, in_batch)]
    ratios = [f"**{theirs / seconds:.1f}**" for seconds in (alone, in_batch)]
    return [name, times[0], times[1], ratios[0], times[2], ratios[1], f"{difference:.0e}"]


def compare() -> None:
    table = []
    with data_folder() as folder, fitd(folder, "--threads", "1", cores=CORES[:1]) as server:
        upload(server, "forest", datasets.csv_of("forest", DATA).read_bytes())
        lines = datasets.csv_of("forest", DATA, held_out=True).read_bytes().splitlines(True)
        for name in ("random_forest", "gradient_boosting"):
            request = {"algorithm": name, "dataset": "rows", "target": "y", "validation": "none"}
            server.train(name, request)
            table.append(compare_model(server, name, lines))
    ours = ["one row, ms", "ratio", f"{BATCH_ROWS:,} rows, ms a row", "ratio"]
    print_table(["explain", "shap, ms a row", *ours, "largest difference"], table)
