"""Joins several runs of `make bench`, and prints their tables with the median in each cell.

Usage: median.py RUN...
"""

import re
import sys
from pathlib import Path


def table_lines(path: str) -> list[list[str]]:
    lines = Path(path).read_text().splitlines()
    return [line.split("|") for line in lines if line.startswith("|") or not line]


def figure(cell: str) -> float:
    """What a cell is ranked by: its figure in bold, or else its first."""
    found = re.search(r"\*\*([\d.]+)", cell) or re.search(r"(\d[\d,.]*)", cell)
    return float(found[1].replace(",", "")) if found else 0


def main() -> None:
    for lines in zip(*map(table_lines, sys.argv[1:]), strict=True):
        cells = zip(*lines, strict=True)
        print("|".join(sorted(runs, key=figure)[len(runs) // 2] for runs in cells))


if __name__ == "__main__":
    main()
