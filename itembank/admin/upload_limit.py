"""The most that an upload may be. Django would otherwise spool a file of any size before a view saw it."""

from typing import Any

from django.core.files.uploadhandler import FileUploadHandler, StopUpload
from django.http import HttpRequest

MAX_UPLOAD = 32 * 1024 * 1024


def too_large(request: HttpRequest | None) -> bool:
    length = request.META.get("CONTENT_LENGTH", "") if request else ""
    return str(length).isdecimal() and int(length) > MAX_UPLOAD


class UploadLimit(FileUploadHandler):
    """Discards the files of a request that is too large, and passes others on."""

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        if too_large(self.request):
            raise StopUpload

    def receive_data_chunk(self, raw_data: bytes, start: int) -> bytes:
        return raw_data

    def file_complete(self, file_size: int) -> None:
        return None
