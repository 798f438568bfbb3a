"""Compares reading an xlsx workbook with pandas and openpyxl."""

import os
import time
from pathlib import Path
from typing import Any

import numpy
import pandas

from harness import DATA, Server, data_folder, fitd, print_table

ROWS = 100_000
COMPARED_ROWS = 1000


def workbook() -> Path:
    """12 columns of fractions, 3 of whole numbers, 4 of categories and 1 of dates."""
    path = DATA / "workbook.xlsx"
    if not path.exists():
        random = numpy.random.default_rng(0)
        columns: dict[str, Any] = {f"x{i}": random.normal(0, 10, ROWS).round(4) for i in range(12)}
        columns |= {f"n{i}": random.integers(1000, size=ROWS) for i in range(3)}
        columns |= {f"c{i}": random.choice(["north", "south", "east"], ROWS) for i in range(4)}
        columns["day"] = numpy.datetime64("2020-01-01") + random.integers(1500, size=ROWS)
        pandas.DataFrame(columns).to_excel(path, index=False, engine="openpyxl")
    return path


def processor_seconds(server: Server) -> float:
    """The time that all its threads have spent, in the program and in the kernel."""
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def compare() -> None:
    path = workbook()
    body = path.read_bytes()
    with data_folder() as folder, fitd(folder) as server:
        started = processor_seconds(server)
        server.call("PUT", "/v1/datasets/d", body)
        ours = processor_seconds(server) - started
        peak = server.megabytes("VmHWM")
        last = server.call(
            "GET", f"/v1/datasets/d/rows?offset={ROWS - COMPARED_ROWS}&limit={COMPARED_ROWS}"
        )
    started = time.process_time()
    frame = pandas.read_excel(path, engine="openpyxl")
    theirs = time.process_time() - started
    frame["day"] = frame["day"].dt.strftime("%Y-%m-%d")
    if last["rows"] != frame.tail(COMPARED_ROWS).to_numpy().tolist():
        raise SystemExit("fitd and pandas read different cells")
    print_table(
        ["workbook", "fitd, s", "pandas with openpyxl, s", "ratio", "fitd's peak, MB"],
        [
            [
                f"{ROWS:,} × {frame.shape[1]}, {len(body) / 1e6:.0f} MB",
                f"{ours:.2f}",
                f"{theirs:.1f}",
                f"**{theirs / ours:.0f}**",
                f"{peak:.0f}",
            ]
        ],
    )
