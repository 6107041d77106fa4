"""Where a command finds the registry. The default depends on the working folder, so it is easy to miss."""

import os
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from aioq.private_files import create_private_file, make_private_folder


def database_location() -> str:
    database = connection.settings_dict
    if connection.vendor == "sqlite":
        return str(Path(database["NAME"]).resolve())
    return f"the PostgreSQL database {database['NAME']} at {database['HOST'] or 'the local socket'}"


def registry_exists() -> bool:
    # Connecting would create the file.
    if connection.vendor == "sqlite" and not os.path.exists(connection.settings_dict["NAME"]):  # noqa: PTH110 (Path raises on a folder that is not ours)
        return False
    return "registry_loghead" in connection.introspection.table_names()


def require_registry(*, may_create: bool = False) -> None:
    """`may_create` counts only where a setting names the place."""
    if registry_exists():
        return
    if not (may_create and settings.AIOQ_LOCATION_IS_SET):
        raise CommandError(
            f"No registry was found in {database_location()}, so nothing was done. Run this from the folder where "
            "`serve` runs, or set AIOQ_DATA_DIR or DATABASE_URL as they are there. `serve` starts a new registry."
        )
    prepare_data_folder()


def has_secret_key() -> bool:
    """If not, the settings have made one up for this process alone."""
    return settings.AIOQ_SECRET_KEY_IS_GIVEN or settings.AIOQ_SECRET_KEY_PATH.exists()


def prepare_data_folder() -> None:
    """Makes the data folder if this node needs one, and stores the secret key that the settings made up."""
    if settings.AIOQ_SECRET_KEY_IS_GIVEN and not settings.AIOQ_EMBEDDED:
        return
    try:
        make_private_folder(settings.AIOQ_DATA_DIR)
        if not settings.AIOQ_SECRET_KEY_IS_GIVEN:
            if not (file := settings.AIOQ_SECRET_KEY_PATH).exists():
                create_private_file(file, settings.SECRET_KEY.encode())
            # Another process may have been first.
            settings.SECRET_KEY = file.read_text().strip()
    except OSError as error:
        raise CommandError(f"Set AIOQ_DATA_DIR to a writable folder: {error}.") from error
