"""The options of every command that asks a model."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from aioq.runner.settings import LIMITS


def option(metavar: str, text: str, **limits: Any) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False, **limits)


@dataclass(frozen=True)
class RunOptions:
    """None means "not given". The defaults are in `Settings`, since a resumed run keeps those that it saved."""

    server: Annotated[str | None, option("URL", "The registry.")] = None
    operator: Annotated[str | None, option("NAME", "Who measures. Published.")] = None
    email: Annotated[str | None, option("ADDRESS", "The operator's address. Never published.")] = None
    operator_url: Annotated[str | None, option("URL", "The operator's web page. Published.")] = None
    model: Annotated[str | None, option("NAME", "The model, as the endpoint names it. Published.")] = None
    published_name: Annotated[str | None, option("NAME", "Publish this name in place of --model.")] = None
    model_version: Annotated[str | None, option("V", "Its version, date or checksum. Published.")] = None
    base_url: Annotated[str | None, option("URL", "An OpenAI-compatible endpoint, usually ending in /v1.")] = None
    baseline: Annotated[str | None, option("random|constant", "Answer without a model.")] = None
    header: Annotated[list[str] | None, option("'NAME: VALUE'", "For the endpoint. Repeatable. Never saved.")] = None
    pack: Annotated[str | None, option("ID", "The standards pack. Default: the registry's.")] = None
    paired: Annotated[bool, typer.Option("--paired", help="Measure without and with the pack's guide.")] = False
    context: Annotated[Path | None, option("FILE", "With --paired, supply this instead of the guide.")] = None
    temperature: Annotated[
        float | None, option("T", "Sent, and signed. Default: neither.", **LIMITS["temperature"])
    ] = None
    max_tokens: Annotated[int | None, option("N", "Sent, and signed. Default: neither.", **LIMITS["max_tokens"])] = None
    reasoning_effort: Annotated[str | None, option("LEVEL", "Such as low or high. Sent, and signed.")] = None
    seed: Annotated[int | None, option("N", "The sampling seed. Signed by hash.")] = None
    system: Annotated[str | None, option("TEXT|@FILE", "A system prompt. Signed by hash.")] = None
    extra_body: Annotated[str | None, option("JSON|@FILE", "More fields for each request. Signed by hash.")] = None
    concurrency: Annotated[int | None, option("N", "Requests at a time. Default: 8.", **LIMITS["concurrency"])] = None
    timeout: Annotated[float | None, option("SECONDS", "For one reply. Default: 300.", **LIMITS["timeout"])] = None
    language: Annotated[str | None, option("TAG", "The language of the items. Signed. Default: en.")] = None
    out: Annotated[Path | None, option("DIR", "The run folder. Default: a new one in ./aioq-runs.")] = None
    resume: Annotated[Path | None, option("DIR", "Finish the run in this folder.")] = None
    accept_incomplete: Annotated[
        bool, typer.Option("--accept-incomplete", help="Score cut-off, empty and filtered replies as they stand.")
    ] = False
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Publish without asking.")] = False
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False

    def run(self, own_options: dict[str, Any], *, study: bool) -> NoReturn:
        from aioq.runner.command import Command
        from aioq.runner.run import Request

        request = Request(
            vars(self) | own_options,
            study=study,
            resume=self.resume,
            out=self.out,
            context=self.context,
            header_lines=self.header or [],
            accept_incomplete=self.accept_incomplete,
            yes=self.yes,
        )
        raise typer.Exit(Command(request, as_json=self.as_json).exit_code())


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Shows typer the fields of `RunOptions` in place of the command's first parameter, which receives them."""
    shared = inspect.signature(RunOptions).parameters
    _, *own = inspect.signature(command).parameters.values()
    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*shared.values(), *own)]

    def expanded(**values: Any) -> None:
        command(RunOptions(**{name: values.pop(name) for name in shared}), **values)

    expanded.__name__, expanded.__doc__ = command.__name__, command.__doc__
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return expanded
