"""What a table holds: one that a command wrote, or one that a reader has read."""

import csv


def rows_of(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file)
        assert len(set(reader.fieldnames)) == len(reader.fieldnames)
        return list(reader)


def values_by_film(table):
    """What `read_measurements` read, by the file's name for each film that it can use."""
    return {row.image: row.values for row in table.rows.tracings if row.values or not row.fault}
