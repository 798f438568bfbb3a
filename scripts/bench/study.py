"""Runs the seeded studies of validation and promotion, and fails if one misses its target."""

import argparse
import sys

import study_promotion
import study_scores
from harness import data_folder, fitd

STUDIES = {"scores": study_scores.run, "promotion": study_promotion.run}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=STUDIES)
    parser.add_argument("--tables", type=int, default=30, help="how many of each kind")
    arguments = parser.parse_args()
    passed = True
    with data_folder() as folder, fitd(folder) as server:
        for name in [arguments.only] if arguments.only else STUDIES:
            passed &= STUDIES[name](server, arguments.tables)
            print()
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
