from typing import Any

from aioq_common.commands import SiteCommand
from evaluation.rotation import rotate_all


class Command(SiteCommand):
    help = "Replace variants that are past their exposure or age limit. This also runs by itself."

    def handle(self, **options: Any) -> None:
        self.say(*rotate_all(self.actor))
