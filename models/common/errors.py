"""The errors that commands show as one message, with no traceback."""


class CephError(Exception):
    """Something that the user can put right. Its text names the file, the cause and the remedy."""


class InputError(CephError):
    """A file or setting that cannot be used: which one, why, and what to do about it."""

    def __init__(self, source: object, cause: str, remedy: str) -> None:
        super().__init__(str(source), cause, remedy)
        self.source, self.cause, self.remedy = str(source), cause, remedy

    @property
    def reason(self) -> str:
        """The cause and the remedy, for places that already name the file."""
        return f"{self.cause.rstrip('. ')}. {self.remedy}"

    def __str__(self) -> str:
        return f"{self.source}: {self.reason}"


class ArgumentError(InputError, ValueError, TypeError):
    """A value of the wrong kind, passed from Python."""
