"""How often is a nightly run promoted, after a good month and after each kind of bad one?

A model is trained on a history. Then a month is appended, or the history replaced, and the same
request is sent again.
"""

from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

from harness import Server
from study_scores import Rows, normals, logistic_rows

HISTORY_ROWS, MONTH_ROWS = 900, 300


class Population(NamedTuple):
    name: str
    draw: Callable[[Random, int], Rows]
    invert: Callable[[Any], Any]
    default: Any  # what a label that is not yet known gets filled in with


def prices(rng: Random, rows: int) -> Rows:
    points = (normals(rng) for _ in range(rows))
    return [x | {"y": round(20 + 3 * x["x0"] + x["x1"] ** 2 + rng.gauss(0, 2), 3)} for x in points]


def other_class(label: str) -> str:
    return "no" if label == "yes" else "yes"


POPULATIONS = [
    Population("strong", lambda rng, rows: logistic_rows(rng, rows, 2.5, -1.5), other_class, "no"),
    Population("weak", lambda rng, rows: logistic_rows(rng, rows, 0.8, -0.8), other_class, "no"),
    Population(
        "5% positives", lambda rng, rows: logistic_rows(rng, rows, 1.2, -3.7), other_class, "no"
    ),
    Population("regression", prices, lambda price: 42 - price, 0),
]


def good(population: Population, rng: Random, labels: list[Any]) -> list[Any]:
    return labels


def shuffled(population: Population, rng: Random, labels: list[Any]) -> list[Any]:
    return rng.sample(labels, len(labels))


def forty_percent_flipped(population: Population, rng: Random, labels: list[Any]) -> list[Any]:
    return [population.invert(label) if rng.random() < 0.4 else label for label in labels]


def inverted(population: Population, rng: Random, labels: list[Any]) -> list[Any]:
    return [population.invert(label) for label in labels]


def not_yet_known(population: Population, rng: Random, labels: list[Any]) -> list[Any]:
    return [population.default for _ in labels]


LabelCorruption = Callable[[Population, Random, list[Any]], list[Any]]
CORRUPTIONS: list[LabelCorruption] = [
    good,
    shuffled,
    forty_percent_flipped,
    inverted,
    not_yet_known,
]
# Each case is a corruption, and whether the rows are appended or replace the history.
CASES = [(each, True) for each in CORRUPTIONS] + [(each, False) for each in CORRUPTIONS[:-1]]


def train(server: Server, rows: Rows) -> Any:
    server.call("PUT", "/v1/datasets/history", rows)
    request = {"algorithm": "auto", "dataset": "history", "target": "y"}
    return server.call("POST", "/v1/models/nightly/train?wait=600", request)


def promotions(server: Server, population: Population, rng: Random) -> list[bool]:
    history = population.draw(rng, HISTORY_ROWS)
    live = {"version": train(server, history)["model"]["version"]}
    promoted = []
    for corrupt, appended in CASES:
        rows = population.draw(rng, MONTH_ROWS if appended else HISTORY_ROWS)
        labels = corrupt(population, rng, [row["y"] for row in rows])
        rows = [row | {"y": label} for row, label in zip(rows, labels)]
        promoted.append(train(server, history + rows if appended else rows)["promoted"])
        server.call("PUT", "/v1/models/nightly/aliases/live", live)
        server.call("DELETE", "/v1/models/nightly/aliases/live")
    server.call("DELETE", "/v1/models/nightly")
    return promoted


def run(server: Server, tables: int) -> bool:
    """Prints how many runs were promoted, and says whether 9 in 10 of the good ones were."""
    counts = [
        [
            sum(case)
            for case in zip(*(promotions(server, population, Random(n)) for n in range(tables)))
        ]
        for population in POPULATIONS
    ]
    print(f"| promoted, of {tables} |", *(f"{population.name} |" for population in POPULATIONS))
    print("|---" * (len(POPULATIONS) + 1) + "|")
    passed = True
    for (corrupt, appended), row in zip(CASES, zip(*counts)):
        name = f"{'month' if appended else 'whole table'}: {corrupt.__name__.replace('_', ' ')}"
        print(f"| {name} |", *(f"{count} |" for count in row))
        passed &= corrupt is not good or min(row) >= 0.9 * tables
    return passed
