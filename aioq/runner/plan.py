"""All that happens before anything is spent: checking the request, and asking the user."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote

from aioq.errors import Invalid, NotFound, Unavailable
from aioq.formats.canonical import Document, sha256_hex
from aioq.runner.endpoint.address import Address
from aioq.runner.errors import Unfinished
from aioq.runner.output.screen import Screen, count, facts, text
from aioq.runner.registry_client import RegistryClient
from aioq.runner.settings import Settings


@dataclass(frozen=True)
class Plan:
    settings: Settings
    address: Address | None
    context: str | None
    accept_incomplete: bool = False
    # None for a baseline, and for a run that began with another version's prompts.
    prompt_sha256: str | None = None

    def context_of(self, arm: str) -> str | None:
        return self.context if arm == "adapted" else None

    def conditions(self, arm: str) -> Document:
        context = self.context_of(arm)
        return {
            "maxTokens": self.settings.max_tokens,
            "temperature": self.settings.temperature,
            "adaptationContextSha256": context and sha256_hex(context.encode()),
            "promptSha256": self.prompt_sha256,
            "language": None if self.settings.baseline else self.settings.language,
            "reasoningEffort": self.settings.reasoning_effort,
        }


def find_pack(registry: RegistryClient, settings: Settings) -> str:
    """The pack's id as the registry spells it, once it is known to suit the run."""
    try:
        served = registry.get("/api/eval/items", **({"pack": settings.pack} if settings.pack else {}))
    except NotFound as error:
        packs = [pack["id"] for pack in registry.get("/api/standards-packs")["packs"] if pack["epoch"]]
        offer = f"Give --pack one of: {', '.join(packs)}." if packs else "It has published none yet."
        lack = "no items for that pack" if settings.pack else "no default pack"
        raise NotFound(f"The registry has {lack}. {offer}") from error
    if not (isinstance(served, dict) and served.keys() >= {"packId", "packVersion", "items"}):
        raise Invalid(f"{registry.base_url} does not answer as a registry does. Check --server.")
    languages = sorted({tag.lower() for item in served["items"] for tag in item["scenario"]})
    if settings.language not in languages and not settings.baseline:
        raise Invalid(f"The pack has no items in {settings.language!r}. Give --language {' or '.join(languages)}.")
    if not settings.practice and not registry.get(_pack_path(served["packId"]))["measurable"]:
        raise Unavailable("This registry's private pool cannot fill a paper for that pack. --practice still works.")
    return served["packId"]


def pack_guide(registry: RegistryClient, pack: str) -> str:
    return registry.read(f"{_pack_path(pack)}/guide").decode()


def _pack_path(pack: str) -> str:
    return f"/api/standards-packs/{quote(pack, safe='')}"


def confirm(plan: Plan, reports: int, registry: RegistryClient, screen: Screen, *, yes: bool) -> None:
    """Shows what will be published, and returns only if the user agrees."""
    asking = not yes and screen.can_ask
    trust = "anonymous"
    if registry.agent_key:
        trust = "registered, if the registry accepts AIOQ_API_KEY"
        if asking:
            accepted = registry.check_identity(plan.settings.identity()) == "registered"
            trust = "registered" if accepted else "anonymous: AIOQ_API_KEY is not a live key with the eval:submit scope"
    screen.say(f"\nThis publishes {count(reports, 'score report')} at {registry.base_url}\n", "bold")
    screen.console.print(facts([*_published(plan), ("Trust level", trust)]))
    screen.say("\nA report is public and permanent, whatever its scores.\nYour e-mail address is not published.")
    if plan.address:
        screen.say(f"Each item is one request to {plan.address.shown}, after a probe.")
    if plan.accept_incomplete:
        screen.say("Replies that are cut off, empty or filtered will be scored as they stand.")
    screen.say()
    if not yes and not asking:
        raise Invalid("There is no terminal to ask on. Add --yes to publish, or --practice to publish nothing.")
    if asking and not screen.agrees("Measure and publish?"):
        raise Unfinished("Stopped at your request.")


def _published(plan: Plan) -> Iterator[tuple[str, object]]:
    settings, identity = plan.settings, plan.settings.identity()
    yield "Model", text(identity["modelName"], "bold")
    yield "Version", identity["modelVersion"]
    yield "Operator", " ".join(filter(None, (settings.operator, settings.operator_url)))
    yield "Pack", settings.pack
    if not settings.baseline:
        yield "Conditions", described(plan.conditions("unadapted"))
    if plan.prompt_sha256 and (settings.system or settings.extra_fields):
        yield "Prompt", "with your system prompt and request fields, as the SHA-256"
        yield "", plan.prompt_sha256
    if settings.paired:
        yield "Paired", "without and with a context, whose SHA-256 is"
        yield "", plan.conditions("adapted")["adaptationContextSha256"]


def described(conditions: Document) -> str:
    temperature, limit = conditions["temperature"], conditions["maxTokens"]
    effort, language = conditions.get("reasoningEffort"), conditions.get("language")
    parts = (
        "temperature not set" if temperature is None else f"temperature {temperature:g}",
        "token limit not set" if limit is None else f"at most {limit} tokens",
        effort and f"reasoning effort {effort}",
        language and f"language {language}",
    )
    return ", ".join(filter(None, parts))
