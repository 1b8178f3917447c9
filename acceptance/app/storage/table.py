"""What the tables have in common."""

from acceptance.database import Database
from models.common.errors import CephError


class ConflictError(CephError):
    """Another tab has changed the same thing."""

    def __init__(self) -> None:
        super().__init__("It was changed in another tab or window. Reload this page to see that.")


class ConfirmError(CephError):
    """The page must ask the user this question, and send the request again as `confirmed`."""


class StoredTable:
    """One table of a project's database."""

    def __init__(self, database: Database) -> None:
        self._db = database
