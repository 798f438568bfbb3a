"""How often is a nightly run promoted, after a good month and after each kind of bad one?

A model is trained on a history. Then a month is appended, or the history replaced, and the same
request is sent again.
"""

from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

from harness import Server
from study_scores import Rows, normals, signal

HISTORY_ROWS, MONTH_ROWS = 900, 300


class World(NamedTuple):
    name: str
    draw: Callable[[Random, int], Rows]
    invert: Callable[[Any], Any]
    default: Any  # what a label that is not yet known gets filled in with


def prices(rng: Random, rows: int) -> Rows:
    points = (normals(rng) for _ in range(rows))
    return [x | {"y": round(20 + 3 * x["x0"] + x["x1"] ** 2 + rng.gauss(0, 2), 3)} for x in points]


def other_class(label: str) -> str:
    return "no" if label == "yes" else "yes"


WORLDS = [
    World("strong", lambda rng, rows: signal(rng, rows, 2.5, -1.5), other_class, "no"),
    World("weak", lambda rng, rows: signal(rng, rows, 0.8, -0.8), other_class, "no"),
    World("5% positives", lambda rng, rows: signal(rng, rows, 1.2, -3.7), other_class, "no"),
    World("regression", prices, lambda price: 42 - price, 0),
]


def good(world: World, rng: Random, labels: list[Any]) -> list[Any]:
    return labels


def shuffled(world: World, rng: Random, labels: list[Any]) -> list[Any]:
    return rng.sample(labels, len(labels))


def forty_percent_flipped(world: World, rng: Random, labels: list[Any]) -> list[Any]:
    return [world.invert(label) if rng.random() < 0.4 else label for label in labels]


def inverted(world: World, rng: Random, labels: list[Any]) -> list[Any]:
    return [world.invert(label) for label in labels]


def not_yet_known(world: World, rng: Random, labels: list[Any]) -> list[Any]:
    return [world.default for _ in labels]


Spoiler = Callable[[World, Random, list[Any]], list[Any]]
MONTHS: list[Spoiler] = [good, shuffled, forty_percent_flipped, inverted, not_yet_known]
CASES = [(month, True) for month in MONTHS] + [(month, False) for month in MONTHS[:-1]]


def train(server: Server, rows: Rows) -> Any:
    server.call("PUT", "/v1/datasets/history", rows)
    request = {"algorithm": "auto", "dataset": "history", "target": "y"}
    return server.call("POST", "/v1/models/nightly/train?wait=600", request)


def promotions(server: Server, world: World, rng: Random) -> list[bool]:
    history = world.draw(rng, HISTORY_ROWS)
    live = {"version": train(server, history)["model"]["version"]}
    promoted = []
    for spoil, appended in CASES:
        rows = world.draw(rng, MONTH_ROWS if appended else HISTORY_ROWS)
        labels = spoil(world, rng, [row["y"] for row in rows])
        rows = [row | {"y": label} for row, label in zip(rows, labels)]
        promoted.append(train(server, history + rows if appended else rows)["promoted"])
        server.call("PUT", "/v1/models/nightly/aliases/live", live)
        server.call("DELETE", "/v1/models/nightly/aliases/live")
    server.call("DELETE", "/v1/models/nightly")
    return promoted


def run(server: Server, tables: int) -> bool:
    """Prints how many runs were promoted, and says whether 9 in 10 of the good ones were."""
    counts = [
        [sum(case) for case in zip(*(promotions(server, world, Random(n)) for n in range(tables)))]
        for world in WORLDS
    ]
    print(f"| promoted, of {tables} |", *(f"{world.name} |" for world in WORLDS))
    print("|---" * (len(WORLDS) + 1) + "|")
    passed = True
    for (spoil, appended), row in zip(CASES, zip(*counts)):
        name = f"{'month' if appended else 'whole table'}: {spoil.__name__.replace('_', ' ')}"
        print(f"| {name} |", *(f"{count} |" for count in row))
        passed &= spoil is not good or min(row) >= 0.9 * tables
    return passed
