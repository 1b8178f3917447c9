"""Finding the two public data sets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from models.common.errors import CephError
from train.data import aariz, isbi
from train.data.cases import DataSet, Inventory

DEFAULT_FOLDER = Path("data")
_WHERE = {"aariz": aariz.WHERE, "isbi": isbi.WHERE}


@dataclass(frozen=True)
class DataFolders:
    """Where the public data sets are. Their names are "aariz" and "isbi"."""

    aariz: Path | None = None
    isbi: Path | None = None
    _read: dict[str, DataSet] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def given(cls, aariz: Path | None, isbi: Path | None) -> "DataFolders":
        """Use the folders named or, if neither is, look for ./data/aariz* and ./data/isbi*."""
        if not aariz and not isbi:
            found = sorted(DEFAULT_FOLDER.glob("*/"))
            aariz, isbi = (
                next((f for f in found if f.name.lower().startswith(n)), None) for n in _WHERE
            )
        return cls(aariz and aariz.resolve(), isbi and isbi.resolve())

    def has(self, name: str) -> bool:
        """Tell whether the data set has a folder."""
        return getattr(self, name) is not None

    def require(self, *names: str) -> None:
        """Raise a CephError that says where to get any of these sets that is missing."""
        if missing := [name for name in names if not self.has(name)]:
            lines = [f"Give --{name}. {_WHERE[name]}" for name in missing]
            default = "With neither flag, the sets are looked for in ./data/aariz and ./data/isbi."
            raise CephError("\n".join(["A data set is missing.", *lines, default]))

    def read(self, name: str) -> DataSet:
        """Read the data set, once."""
        self.require(name)
        if name not in self._read:
            reader = aariz.read_aariz if name == "aariz" else isbi.read_isbi
            self._read[name] = reader(getattr(self, name))
        return self._read[name]

    def inventories(self) -> dict[str, Inventory]:
        """Describe each data set that is here."""
        return {name: self.read(name).inventory() for name in _WHERE if self.has(name)}

    def __reduce__(self) -> tuple[type["DataFolders"], tuple[Path | None, Path | None]]:
        """A cluster's worker reads the folders afresh for each run."""
        return DataFolders, (self.aariz, self.isbi)


@dataclass(frozen=True)
class RecordedData(DataFolders):
    """Data sets that are not here, as the outcomes of finished runs describe them."""

    recorded: Mapping[str, Inventory] = field(default_factory=dict)

    def has(self, name: str) -> bool:
        """Tell whether the runs were made with the data set."""
        return name in self.recorded

    def require(self, *names: str) -> None:
        """Raise a CephError unless the runs were made with all of these sets."""
        if missing := [name for name in names if not self.has(name)]:
            raise CephError(f"These tables need runs that were made with {' and '.join(missing)}.")

    def inventories(self) -> dict[str, Inventory]:
        """Describe each data set as the runs recorded it."""
        return dict(self.recorded)
