from argparse import ArgumentParser
from dataclasses import fields
from typing import Any

from django.conf import settings
from django.urls import reverse

from aioq.errors import Invalid, NotFound, Unavailable
from aioq.runner.endpoint.address import Address, credential
from aioq.runner.endpoint.client import Endpoint
from aioq.runner.models.event_loop import wait_for
from aioq.runner.option_values import given_settings, read_headers
from aioq.runner.output.screen import Screen, count
from aioq.runner.settings import LIMITS, ModelSettings, option_name
from aioq_common import events
from aioq_common.commands import SiteCommand
from itembank.banks import pack_key
from itembank.models import Pack, PilotAnswer, PilotFlag
from itembank.reviewing.findings import count_findings
from itembank.reviewing.pilots import MIN_MODELS, Pilot


class Command(SiteCommand):
    help = (
        "Put a pack's drafts and reserve to a model, and show its answers in the admin. Nothing is published. "
        "The endpoint's key comes from OPENAI_API_KEY, and is not stored."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("pack")
        add("--model", required=True, metavar="NAME", help="The model, as the endpoint names it.")
        add("--base-url", required=True, metavar="URL", help="An OpenAI-compatible endpoint, usually ending in /v1.")
        add("--name", help="Show this name in place of --model, as for a second set-up of one model.")
        add("--item", action="append", default=[], metavar="ID", help="Ask only this item. Repeatable.")
        add("--limit", type=int, metavar="N", help="Ask at most N items, drafts first.")
        add("--again", action="store_true", help="Also ask the items that this model has answered.")
        add("--accept-incomplete", action="store_true", help="Count cut-off, empty and filtered replies as they stand.")
        add("--yes", "-y", action="store_true", help="Send without asking.")
        add = parser.add_argument_group("as in aioq measure").add_argument
        add("--language", default="en", metavar="TAG")
        add("--header", action="append", default=[], metavar="'NAME: VALUE'")
        add("--system", metavar="TEXT|@FILE")
        add("--extra-body", metavar="JSON|@FILE")
        add("--reasoning-effort", metavar="LEVEL")
        for name, kind in (
            ("temperature", float),
            ("timeout", float),
            ("max_tokens", int),
            ("seed", int),
            ("concurrency", int),
        ):
            add(option_name(name), type=kind, metavar="N")

    def handle(self, **options: Any) -> None:
        asking = _model_settings(options)
        address = Address(asking.base_url, credential("OPENAI_API_KEY"), read_headers(options["header"]))
        pilot = _pilot(options, asking, address)
        if not (item_pks := pilot.items_to_ask(options["item"], again=options["again"])[: options["limit"]]):
            self.say(f"{pilot.pack} has no draft or reserve item that {pilot.model_name} has yet to answer.")
            return
        _check_language(pilot, item_pks, screen := Screen())
        _confirm(screen, f"{count(len(item_pks), 'unpublished item')} of {pilot.pack}", address, yes=options["yes"])
        endpoint = Endpoint(address, asking, screen.retrying)
        try:
            with screen.status("Probing the endpoint"):
                wait_for(endpoint.probe())
            detail = f"Up to {count(len(item_pks), 'item')} to {pilot.model_name} at {pilot.host}"
            events.record(self.actor, "pilot", [pilot.pack.pk], detail)
            with screen.progress("Piloting", 0, len(item_pks)) as advance:
                pilot.run(item_pks, endpoint, asking.concurrency, advance)
        except KeyboardInterrupt:
            screen.say("Interrupted.")
        finally:
            wait_for(endpoint.close())
        self._report(pilot)
        if left := len(item_pks) - pilot.answered:
            cut = any("cut off" in outcome for outcome in pilot.outcomes)
            advice = " Raise --max-tokens, or give --accept-incomplete." * cut
            raise Unavailable(f"No answer counts for {count(left, 'item')}. Another run asks them again.{advice}")

    def _report(self, pilot: Pilot) -> None:
        self.say(f"{pilot.model_name}:", *(f"  {n} {outcome}" for outcome, n in pilot.outcomes.most_common()))
        self.say(
            *(
                f"{label}: {sum(counts)}"
                for name, label, counts in count_findings(pilot.pack)
                if name in PilotFlag.values
            )
        )
        answers = PilotAnswer.objects.filter(item__pack=pilot.pack, counted=True, outdated=False)
        if answers.values("model").order_by().distinct().count() < MIN_MODELS:
            self.say(f"An item is flagged only once {MIN_MODELS} models have answered it.")
        page = reverse("admin:itembank_pack_change", args=[pilot.pack.pk])
        # Without the setting, only `serve` knows the port.
        self.say(f"Read the answers at {settings.AIOQ_PUBLIC_URL if settings.AIOQ_PUBLIC_URL_IS_SET else ''}{page}")


def _model_settings(options: dict[str, Any]) -> ModelSettings:
    for name, limits in (LIMITS | {"limit": {"min": 1, "max": 10**9}}).items():
        if options.get(name) is not None and not limits["min"] <= options[name] <= limits["max"]:
            raise Invalid(f"{option_name(name)} is a number from {limits['min']} to {limits['max']}.")
    asking = ModelSettings(**given_settings({field.name: options.get(field.name) for field in fields(ModelSettings)}))
    asking.check()
    return asking


def _pilot(options: dict[str, Any], asking: ModelSettings, address: Address) -> Pilot:
    if not (pack := Pack.objects.filter(pk=pack_key(options["pack"])).first()):
        raise NotFound(f"There is no pack {options['pack']}.")
    name = (options["name"] or "").strip() or asking.model
    if not (asking.model and len(name) <= 200 and name.isprintable()):
        raise Invalid("--model and --name take 1 to 200 printable characters.")
    language = options["language"].strip().lower()
    return Pilot(pack, name, address.url.netloc.decode(), language, options["accept_incomplete"])


def _check_language(pilot: Pilot, item_pks: list[int], screen: Screen) -> None:
    wanted, scenarios = set(item_pks), pilot.pack.items.values_list("pk", "scenario").iterator()
    lacking = sum(pk in wanted and pilot.language not in map(str.lower, texts) for pk, texts in scenarios)
    if lacking == len(item_pks):
        raise Invalid(f"None of these items is written in “{pilot.language}”. Give another --language.")
    if lacking:
        screen.say(f"Items not written in “{pilot.language}” go in English or their own language: {lacking}.")


def _confirm(screen: Screen, items: str, address: Address, *, yes: bool) -> None:
    screen.say(f"This sends the private text of {items} to {address.shown}.", "bold")
    screen.say(
        "Whoever runs that endpoint can keep the text and train on it, and these items may later be in the open or "
        "the sealed pool. Their ids, keys and rationales are not sent."
    )
    if not yes and not screen.can_ask:
        raise Invalid(f"Nothing was sent. {screen.why_not_asking} Give --yes to send.")
    if not yes and not screen.agrees("Send them?"):
        raise Invalid("Nothing was sent.")
