from argparse import ArgumentParser
from typing import Any

from aioq_common.commands import SiteCommand
from evaluation.references.building import build_reference


class Command(SiteCommand):
    help = "Make and publish a pack's reference entry from reports of one epoch."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("pack")
        parser.add_argument("--unadapted", nargs="+", required=True, metavar="ID")
        parser.add_argument("--adapted", nargs="+", default=[], metavar="ID")

    def handle(self, *, pack: str, unadapted: list[str], adapted: list[str], **options: Any) -> None:
        entry = build_reference(pack, unadapted, adapted, self.actor)
        self.say(f"Published a reference for {entry['packId']} from {len(entry['models'])} models.")
        self.say(*(f"{gate}: {g['unadapted']['min']} to {g['unadapted']['max']}" for gate, g in entry["gates"].items()))
