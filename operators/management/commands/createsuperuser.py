from typing import Any

from django.contrib.auth.management.commands import createsuperuser

from operators.commands import migrate_embedded


class Command(createsuperuser.Command):
    def execute(self, *args: Any, **options: Any) -> Any:
        migrate_embedded()
        return super().execute(*args, **options)
