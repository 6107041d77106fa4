"""What a third party needs to measure a model and check a record. Nothing here imports Django."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aioq.errors import AioqError
    from aioq.python_api.results import MeasureResult, StudyResult
    from aioq.python_api.running import measure, study
    from aioq.runner.errors import Unfinished
    from aioq.runner.saved import ItemRow
    from aioq.verification.targets import Verification, verify
else:

    def __getattr__(name: str) -> object:
        """Each name is imported on first use, so that `import aioq` and `aioq --help` stay quick."""
        if name not in _MODULES:
            raise AttributeError(f"module 'aioq' has no attribute {name!r}")
        return getattr(import_module(f"aioq.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__


_MODULES = {
    "AioqError": "errors",
    "ItemRow": "runner.saved",
    "MeasureResult": "python_api.results",
    "StudyResult": "python_api.results",
    "Unfinished": "runner.errors",
    "Verification": "verification.targets",
    "measure": "python_api.running",
    "study": "python_api.running",
    "verify": "verification.targets",
}
__all__ = [
    "AioqError",
    "ItemRow",
    "MeasureResult",
    "StudyResult",
    "Unfinished",
    "Verification",
    "measure",
    "study",
    "verify",
]
