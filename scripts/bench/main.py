"""Runs fitd and its peers side by side, and prints the tables of docs/performance.md."""

import argparse
import os

import boosting
import everyday
import explain
import fits
import isolation
import operation
import prediction_log
import serving
import workbook
from harness import CORES, DATA

COMPARISONS = {
    "boosting": boosting.compare,
    "everyday": everyday.compare,
    "explain": explain.compare,
    "isolation": isolation.compare,
    "serve": serving.compare,
    "log": prediction_log.compare,
    "workbook": workbook.compare,
}


def main() -> None:
    known = [*fits.WORKLOADS, *COMPARISONS, *operation.MEASUREMENTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(known)}; by default, all")
    names = parser.parse_args().names or known
    if unknown := set(names) - set(known):
        parser.error(f"there is no workload {unknown.pop()}; choose among {', '.join(known)}")
    if len(CORES) < 2:
        parser.error("the benchmark needs two cores")

    os.sched_setaffinity(0, CORES)
    DATA.mkdir(parents=True, exist_ok=True)
    if chosen := [name for name in names if name in fits.WORKLOADS]:
        fits.compare(chosen)
    for name, compare in COMPARISONS.items():
        if name in names:
            compare()
    if chosen := [name for name in names if name in operation.MEASUREMENTS]:
        operation.report(chosen)


if __name__ == "__main__":
    main()
