"""Flags for the smallest runs of the study, and a reader for its tables."""

from pathlib import Path

from tests.support.tables import rows_of

TINY = ["--out", "out", "--seeds", "0", "--epochs", "1", "--limit", "2", "--device", "cpu"]
ONE_RUN = [*TINY, "--arch", "cascade", "--direction", "isbi-to-aariz"]


def table(path):
    return rows_of(Path("out/results", path))
