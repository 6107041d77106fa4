from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from aioq.errors import refusing_os_errors
from aioq.private_files import create_private_file
from aioq_common.commands import SiteCommand
from aioq_site.configuration.environment import SECRET_KEY_FILE, new_secret_key
from registry.log.keyring import HeldKey


class Command(SiteCommand):
    help = "Make the secret key and the signing key that all nodes share. Secrets that exist are left alone."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path)
        parser.add_argument("--next-key", action="store_true", help="Add a signing key, for rotate_signing_key.")

    def handle(self, *, folder: Path, next_key: bool, **options: Any) -> None:
        folder = folder.resolve()
        keys = folder / "keys"
        with refusing_os_errors(f"Cannot write to {folder}"):
            if next_key:
                self.say(f"Made {HeldKey().save(keys)}. Add it to every node, then run rotate_signing_key.")
                return
            if not (folder / SECRET_KEY_FILE).exists():
                create_private_file(folder / SECRET_KEY_FILE, new_secret_key().encode())
            if not any(keys.glob("*.pem")):
                HeldKey().save(keys)
        self.say(f"AIOQ_SECRET_KEY_FILE={folder / SECRET_KEY_FILE}", f"AIOQ_SIGNING_KEYS_DIR={keys}")
