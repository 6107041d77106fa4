"""Showing what a run will publish, and asking the user."""

from collections.abc import Iterator

from aioq.errors import Invalid
from aioq.runner.errors import Unfinished
from aioq.runner.output.screen import Screen, facts, text
from aioq.runner.plan import Plan, described
from aioq.runner.registry_client import RegistryClient


def confirm(
    plan: Plan, what: str, requests: str | None, registry: RegistryClient, screen: Screen, *, yes: bool, begun: bool
) -> None:
    """Returns only if the user agrees. `requests` says what it will cost, where that is known beforehand."""
    asking, settings = not yes and screen.can_ask, plan.settings
    trust = "anonymous"
    if registry.agent_key:
        trust = "registered, if the registry accepts AIOQ_API_KEY"
        if asking:
            accepted = registry.check_identity(settings.identity()) == "registered"
            trust = "registered" if accepted else "anonymous: AIOQ_API_KEY is not a live key with the eval:submit scope"
    screen.say(f"\nThis publishes {what} at {registry.base_url}\n", "bold")
    domain = [("Domain", "the verified domain of AIOQ_TOKEN's account, if it has one")] * registry.has_token
    screen.console.print(facts([*_published(plan), *domain, ("Trust level", trust)]))
    screen.say(f"\nA {'study' if settings.study else 'report'} is public and permanent, whatever its scores.")
    screen.say("Your e-mail address is not published.")
    if settings.sealed and not begun:
        screen.say("Starting it uses one of your two sealed studies in 30 days, even if you never submit it.")
    if requests:
        screen.say(requests)
    elif requests is None and plan.models:
        screen.say(f"Each item is one request to {plan.destinations}{', after a probe' * bool(settings.base_url)}.")
    if plan.accept_incomplete:
        screen.say("Replies that are cut off, empty or filtered will be scored as they stand.")
    screen.say()
    if not yes and not asking:
        private = "give --bank in place of --server" if settings.study else "--practice"
        # A run that has begun keeps its settings.
        otherwise = "" if begun else f", or {private} to publish nothing"
        raise Invalid(f"{screen.why_not_asking} Add --yes to publish{otherwise}.")
    if asking and not screen.agrees("Measure and publish?"):
        raise Unfinished("Stopped at your request.")


def _published(plan: Plan) -> Iterator[tuple[str, object]]:
    settings, identity = plan.settings, plan.settings.identity()
    yield "Model", text(identity["modelName"], "bold")
    yield "Version", identity["modelVersion"]
    if settings.against_model:
        yield "Against", text(settings.against_model, "bold")
        yield "Version", settings.against_version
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
