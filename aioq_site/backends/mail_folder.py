"""Saves mail in the data folder."""

from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.mail.backends import filebased

from aioq.private_files import make_private_folder


class EmailBackend(filebased.EmailBackend):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # Django would make it readable by all, and mail holds links that reset passwords.
        make_private_folder(Path(settings.EMAIL_FILE_PATH))  # type: ignore[misc]
        super().__init__(*args, **kwargs)
