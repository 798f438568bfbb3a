"""Single predictions on one core, with the prediction log off and on."""

import os
import re
import urllib.request
from pathlib import Path

import serving
from harness import CORES, Server, data_folder, fitd, load, print_table

TURNS = 3
SECONDS = 2
MODEL = "/v1/models/logistic"


def processor_seconds(server: Server) -> float:
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def counter(server: Server, sample: str) -> float:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"{server.url}/metrics") as reply:
        return sum(map(float, re.findall(rf"^{sample}.* (\S+)$", reply.read().decode(), re.M)))


def measure(server: Server, row: dict[str, float]) -> tuple[float, float]:
    """The rate, and the daemon's microseconds for each request, those of the writer included."""
    answered = r'fitd_http_requests_total\{method="POST"'
    calls, seconds = counter(server, answered), processor_seconds(server)
    url = f"{server.url}{MODEL}/predict"
    rate = load(url, row, serving.CONNECTIONS, SECONDS, numbered="customer").rate
    logged = server.call("GET", f"{MODEL}/log")  # which commits what is buffered
    seconds = processor_seconds(server) - seconds
    calls = counter(server, answered) - calls
    if logged["enabled"] and logged["rows"] < calls:
        raise RuntimeError(f"only {logged['rows']} of {calls:.0f} rows were logged")
    return rate, 1e6 * seconds / calls


def compare() -> None:
    """Off and on take turns, and each keeps its best, since a machine's speed varies over time."""
    row, _ = serving.bodies_for("logistic")
    off, on = [], []
    with data_folder() as folder, fitd(folder, cores=CORES[:1]) as server:
        serving.train(server, "logistic")
        for _ in range(TURNS):
            off.append(measure(server, row))
            server.call("PUT", f"{MODEL}/log", {"key": ["customer"]})
            on.append(measure(server, row))
            server.call("DELETE", f"{MODEL}/log?erase=true")
    rates = [max(rate for rate, _ in turns) for turns in (off, on)]
    costs = [min(cost for _, cost in turns) for turns in (off, on)]
    print_table(
        ["logistic, 1 row", "log off", "log on"],
        [
            [
                "requests a second",
                f"{rates[0]:,.0f}",
                f"{rates[1]:,.0f} (**{rates[1] / rates[0]:.0%}**)",
            ],
            ["processor time of a request, µs", *(f"{cost:.1f}" for cost in costs)],
        ],
    )
