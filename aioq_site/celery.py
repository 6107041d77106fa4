"""The Celery application: `celery -A aioq_site worker`, and `beat`."""

import logging
import os
from typing import Any

from celery import Celery, signals

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "aioq_site.settings")

app = Celery("aioq")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()


@signals.setup_logging.connect
def _keep_our_logging(**options: Any) -> None:
    """Without a receiver, Celery puts in its own handlers, which print exception texts."""
    logging.captureWarnings(True)
