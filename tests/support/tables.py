"""Reading back the CSV files that the commands write."""

import csv


def rows_of(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file)
        assert len(set(reader.fieldnames)) == len(reader.fieldnames)
        return list(reader)
