"""Runs the periodic tasks inside `serve`, for a site that has no Redis and so no Celery."""

import logging
import time

from django.conf import settings
from django.db import connections
from django.utils.module_loading import import_string

logger = logging.getLogger(__name__)


def run_tasks() -> None:
    for entry in settings.CELERY_BEAT_SCHEDULE.values():
        try:
            import_string(str(entry["task"]))()
        except Exception:
            logger.exception("A periodic task failed.")
        finally:
            # No request ends in this thread, so nothing else would drop a broken connection.
            connections.close_all()


def keep_running_tasks() -> None:
    while True:
        run_tasks()
        time.sleep(settings.AIOQ_TASK_INTERVAL)
