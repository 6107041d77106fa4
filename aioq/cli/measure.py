"""The options of `aioq measure`."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _option(metavar: str, text: str, **limits: Any) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False, **limits)


def measure(
    server: Annotated[str | None, _option("URL", "The registry.")] = None,
    operator: Annotated[str | None, _option("NAME", "Who measures. Published.")] = None,
    email: Annotated[str | None, _option("ADDRESS", "The operator's address. Never published.")] = None,
    operator_url: Annotated[str | None, _option("URL", "The operator's web page. Published.")] = None,
    model: Annotated[str | None, _option("NAME", "The model, as the endpoint names it. Published.")] = None,
    model_version: Annotated[str | None, _option("V", "Its version, date or checksum. Published.")] = None,
    base_url: Annotated[str | None, _option("URL", "An OpenAI-compatible endpoint, usually ending in /v1.")] = None,
    baseline: Annotated[str | None, _option("random|constant", "Answer without a model.")] = None,
    pack: Annotated[str | None, _option("ID", "The standards pack. Default: the registry's.")] = None,
    paired: Annotated[bool, typer.Option("--paired", help="Measure without and with the pack's guide.")] = False,
    context: Annotated[Path | None, _option("FILE", "With --paired, supply this instead of the guide.")] = None,
    repeat: Annotated[int | None, _option("N", "Measure N times; add mean and spread.", min=1, max=100)] = None,
    practice: Annotated[bool, typer.Option("--practice", help="Score Gate A and publish nothing.")] = False,
    temperature: Annotated[float | None, _option("T", "Sent, and signed. Default: neither.", min=0, max=100)] = None,
    max_tokens: Annotated[int | None, _option("N", "Sent, and signed. Default: neither.", min=1, max=10**9)] = None,
    concurrency: Annotated[int | None, _option("N", "Requests at a time. Default: 8.", min=1, max=256)] = None,
    timeout: Annotated[float | None, _option("SECONDS", "For one reply. Default: 300.", min=0.1, max=86400)] = None,
    language: Annotated[str | None, _option("TAG", "The language of the items. Default: en.")] = None,
    out: Annotated[Path | None, _option("DIR", "The run folder. Default: a new one in ./aioq-runs.")] = None,
    resume: Annotated[Path | None, _option("DIR", "Finish the run in this folder.")] = None,
    accept_incomplete: Annotated[
        bool, typer.Option("--accept-incomplete", help="Score cut-off, empty and filtered replies as they stand.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Publish without asking.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Measure a model and publish its signed score report.

    Only the endpoint sees OPENAI_API_KEY, and only the registry sees AIOQ_TOKEN and AIOQ_API_KEY.

    Exits 0 (done), 1 (stopped; --resume continues), 2 (the report does not hold), 3 (usage, network).
    """
    options = dict(locals())

    from dataclasses import fields

    from aioq.runner.command import Measurement
    from aioq.runner.settings import Settings

    given = {}
    for field in fields(Settings):
        value = options[field.name]
        if isinstance(value, str):
            value = value.strip().lower() if field.name in ("baseline", "language", "pack") else value.strip()
        if value is not None and value is not False and value != "":
            given[field.name] = value
    raise typer.Exit(Measurement(given, resume, out, context, accept_incomplete, yes, as_json).run())
