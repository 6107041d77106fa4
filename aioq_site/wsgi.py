"""Django, as each worker of `serve` loads it."""

import gc
import logging
import multiprocessing
import os
import threading
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver


def _end_with(supervisor: multiprocessing.process.BaseProcess) -> None:
    supervisor.join()
    # It was killed. A worker that stayed would hold the port against the next start.
    os._exit(1)


if parent := multiprocessing.parent_process():
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "aioq_site.settings")
# Only a request has someone waiting. A command or a task takes the time that it needs.
settings.DATABASES["default"]["TIMEOUT"] = settings.AIOQ_DATABASE_TIMEOUT
# Loading makes many objects and little garbage.
gc.disable()
django_application: Any = get_wsgi_application()
logging.captureWarnings(True)
# Import the views now, so that the first request does not wait for them.
get_resolver().check()
# What is loaded by now stays, so the collection after each large body need not walk it again.
gc.collect()
gc.freeze()
gc.enable()


def application(environ: dict[str, Any], start_response: Any) -> Any:
    if ";" in environ.get("CONTENT_TYPE", ""):
        # The site reads UTF-8 alone, and Django fails on a charset that it cannot use.
        kind, *parameters = environ["CONTENT_TYPE"].split(";")
        environ["CONTENT_TYPE"] = ";".join(
            [kind, *(p for p in parameters if p.lstrip().lower().startswith("boundary="))]
        )
    return django_application(environ, start_response)
