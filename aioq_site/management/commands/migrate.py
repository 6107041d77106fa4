from typing import Any

from django.core.management.commands import migrate

from aioq_common.location import prepare_data_folder, registry_exists


class Command(migrate.Command):
    def execute(self, *args: Any, **options: Any) -> Any:
        if not registry_exists():
            prepare_data_folder()
        return super().execute(*args, **options)
