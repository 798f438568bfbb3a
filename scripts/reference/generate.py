"""Writes the tables and answers of tests/reference. `make reference` runs it.

To cover a new algorithm, write a function that yields its cases, and add that to ALGORITHMS in
supervised.py, boosting.py, unsupervised.py or anomalies.py. To cover a new option, add a variant to
such a function.
"""

import json
import sys
from importlib.metadata import version
from pathlib import Path

import anomalies
import boosting
import supervised
import tables
import unsupervised
import weighted


def main(folder: Path) -> None:
    data = folder / "data"
    for table in tables.mixed, tables.weighted, tables.blobs, tables.collinear, tables.polynomial:
        table().write(data)
    (data / "baskets.csv").write_text("".join(",".join(row) + "\n" for row in tables.baskets()))

    peers = f"scikit-learn {version('scikit-learn')} and mlxtend {version('mlxtend')}"
    about = json.dumps(f"Written by scripts/reference/generate.py, with {peers}.")
    # With one case on each line, a diff shows which cases changed.
    cases = ",\n".join(
        json.dumps(case.as_json(), separators=(",", ":"), allow_nan=False)
        for module in (supervised, unsupervised, anomalies, weighted, boosting)
        for algorithm in module.ALGORITHMS
        for case in algorithm()
    )
    (folder / "reference.json").write_text(f'{{"about":{about},"cases":[\n{cases}\n]}}\n')


if __name__ == "__main__":
    main(Path(sys.argv[1]))
