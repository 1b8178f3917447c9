"""Flags for the smallest runs of the study, and a reader for its tables."""

import csv
from pathlib import Path

TINY = ["--out", "out", "--seeds", "0", "--epochs", "1", "--limit", "2", "--device", "cpu"]
ONE_RUN = [*TINY, "--arch", "cascade", "--direction", "isbi-to-aariz"]


def table(path):
    with open(Path("out/results", path), encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file)
        assert len(set(reader.fieldnames)) == len(reader.fieldnames)
        return list(reader)
