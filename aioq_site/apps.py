from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate


def _finish_restore(**kwargs: Any) -> None:
    from aioq_site.operations.restore import finish_restore

    finish_restore()


class SiteConfig(AppConfig):
    name = "aioq_site"
    verbose_name = "Site"

    def ready(self) -> None:
        post_migrate.connect(_finish_restore, sender=self)
