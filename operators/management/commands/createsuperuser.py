from typing import Any

from django.contrib.auth.management.commands import createsuperuser

from aioq_common.location import require_registry
from aioq_common.migrating import migrate


class Command(createsuperuser.Command):
    def execute(self, *args: Any, **options: Any) -> Any:
        require_registry(may_create=True)
        migrate()
        return super().execute(*args, **options)
