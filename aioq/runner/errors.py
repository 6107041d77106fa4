"""The ways in which a run ends early."""

from aioq.errors import AioqError


class Unfinished(AioqError):
    """Something is left to do, and the run folder holds all that was done."""

    code = "unfinished"

    def __init__(self, message: str, *alternatives: tuple[str, str]) -> None:
        super().__init__(message)
        # What else the user might do, each with the options that do it.
        self.alternatives = alternatives


class Untrusted(AioqError):
    """The registry returned a report or a study that does not hold."""

    code = "report_does_not_hold"
