"""What each worker of `serve` loads."""

from celery.beat import EmbeddedService
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from aioq_site.celery import app

application = get_wsgi_application()
# Import the views now, so that the first request does not wait for them.
get_resolver().check()

if not settings.REDIS_URL:
    app.loader.import_default_modules()
    EmbeddedService(app, thread=True).start()
