"""The Celery application: `celery -A aioq_site worker`, and `beat`."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "aioq_site.settings")

app = Celery("aioq")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
