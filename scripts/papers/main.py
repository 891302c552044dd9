"""Repeats the experiments of Kyosev et al. (2020) and Bhandaru (2018)."""

import argparse
import sys
from pathlib import Path

import bhandaru
import kyosev
import timings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["kyosev", "bhandaru", "timings"], help="by default the first two")
    parser.add_argument("--images", type=Path, default=Path(__file__).resolve().parents[2] / "docs/images")
    parser.add_argument(
        "--mice", type=Path, help="a folder with the mouse connectomes' edgelists/ and participants.csv"
    )
    arguments = parser.parse_args()
    arguments.images.mkdir(parents=True, exist_ok=True)
    misses = []
    if arguments.part == "timings":
        timings.reproduce(arguments.images)
    if arguments.part in (None, "kyosev"):
        misses = kyosev.reproduce(arguments.images, arguments.mice)
    if arguments.part in (None, "bhandaru"):
        bhandaru.reproduce(arguments.images)
    if misses:
        sys.exit("\n".join(misses))


if __name__ == "__main__":
    main()
