from typing import Any

from django.contrib.auth.management.commands import createsuperuser

from operators.migrating import migrate


class Command(createsuperuser.Command):
    def execute(self, *args: Any, **options: Any) -> Any:
        migrate()
        return super().execute(*args, **options)
