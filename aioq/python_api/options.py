"""The functions' keyword arguments, and the request that they make."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from aioq.errors import Invalid, Problem
from aioq.runner.folder import default_path
from aioq.runner.models.functions import ModelFunction, is_async
from aioq.runner.run import Request
from aioq.runner.settings import AGAINST, LIMITS

Location = str | Path


def _within(name: str) -> Any:
    return Field(ge=LIMITS[name]["min"], le=LIMITS[name]["max"])


class RunOptions(TypedDict, total=False):
    """The commands' options of the same names. None is the same as leaving one out."""

    server: str | None
    operator: str | None
    email: str | None
    operator_url: str | None
    # Your consent to a public and permanent record. Nothing is published without it.
    publish: bool
    model_name: str | None
    model_version: str | None
    base_url: str | None
    headers: Mapping[str, str] | None
    baseline: Literal["random", "constant"] | None
    pack: str | None
    paired: bool
    # A Path is read, and a str is the text itself.
    context: str | Path | None
    temperature: Annotated[float, _within("temperature")] | None
    max_tokens: Annotated[int, _within("max_tokens")] | None
    reasoning_effort: str | None
    seed: int | None
    system: str | None
    extra_body: dict[str, Any] | None
    concurrency: Annotated[int, _within("concurrency")] | None
    timeout: Annotated[float, _within("timeout")] | None
    language: str | None
    out: Location | None
    resume: Location | None
    accept_incomplete: bool
    quiet: bool


@with_config(ConfigDict(extra="forbid", strict=True))
class MeasureOptions(RunOptions, total=False):
    repeat: Annotated[int, _within("repeat")] | None
    practice: bool


@with_config(ConfigDict(extra="forbid", strict=True))
class StudyOptions(RunOptions, total=False):
    bank: Location | Sequence[Location] | None
    sealed: bool
    against_name: str | None
    against_version: str | None
    against_url: str | None


_KEYWORDS = {name: f"{name}=" for name in (*MeasureOptions.__annotations__, *StudyOptions.__annotations__)}
_KEYWORDS |= {name: f"{name}=True" for name in ("paired", "practice", "sealed", "accept_incomplete")}
_KEYWORDS |= {"yes": "publish=True", "header": "headers=", "published_name": "model_name="}
_KEYWORDS |= {"model": "model=", "against_model": "against="}


def in_keywords(message: str) -> str:
    """A message that names the command's options, with the functions' keywords in their place."""
    message = re.sub(r"(--bank|--baseline) (starter|random)\b", r'\1"\2"', message)
    return re.sub(r"(?<!\S)--([a-z-]*[a-z])", lambda name: _KEYWORDS.get(name[1].replace("-", "_"), name[0]), message)


def request_of(kind: type, models: Mapping[str, str | ModelFunction | None], keywords: Mapping[str, Any]) -> Request:
    options = _checked(kind, keywords)
    functions = {role: model for role, model in models.items() if callable(model)}
    if odd := [role for role, model in models.items() if not (role in functions or isinstance(model, str | None))]:
        raise Invalid(f"{odd[0]}= is a function from prompt to reply, or a model's name at an endpoint.")
    options |= _names(models, options)
    if isinstance(bank := options.get("bank"), str | Path):
        bank = [bank]
    if bank is not None:
        options["bank"] = [str(each.absolute()) if isinstance(each, Path) else each for each in bank]
    if not all(map(is_async, functions.values())) and not options.get("resume"):
        # A plain function may not be safe to call from two threads at once.
        options.setdefault("concurrency", 1)
    return Request(
        options,
        study=kind is StudyOptions,
        resume=_path(options.get("resume")),
        out=_path(options.get("out", None if "resume" in options else default_path())),
        context=_context(options.get("context")),
        header_lines=[f"{name}: {value}" for name, value in options.get("headers", {}).items()],
        accept_incomplete=options.get("accept_incomplete", False),
        yes=options.get("publish", False),
        functions=functions,
    )


def _checked(kind: type, keywords: Mapping[str, Any]) -> dict[str, Any]:
    try:
        checked: dict[str, Any] = TypeAdapter(kind).validate_python(keywords)
    except ValidationError as error:
        # Not the error itself, which quotes the values, and those may hold a key.
        causes = {str(found["loc"][0]): found["msg"] for found in reversed(error.errors())}
        raise Invalid("An argument is wrong.", [Problem(*cause) for cause in causes.items()]) from None
    return {name: value for name, value in checked.items() if value is not None}


def _names(models: Mapping[str, str | ModelFunction | None], options: Mapping[str, Any]) -> dict[str, Any]:
    """A function's own name does for a private run. One that is to be published must be chosen."""
    names: dict[str, Any] = {}
    for role, setting in (("model", "model"), (AGAINST, "against_model")):
        model, keyword = models.get(role), f"{role}_name"
        if callable(model):
            names[setting] = options.get(keyword)
            if not (names[setting] or options.get("resume")):
                if options.get("server") and not options.get("practice"):
                    raise Invalid(f"Give {keyword}=, the name to publish for the function.")
                names[setting] = getattr(model, "__name__", type(model).__name__)
        elif role == "model":
            names |= {setting: model, "published_name": options.get(keyword)}
        elif keyword in options:
            raise Invalid("against_name= names a function that is given as against=.")
        else:
            names[setting] = model
    return names


def _context(context: str | Path | None) -> str | Path | None:
    if isinstance(context, str) and os.path.isfile(context):  # noqa: PTH113 (Path raises on a long text)
        raise Invalid(f"context= would send the name {context}, and not that file. Give it as a pathlib.Path.")
    if isinstance(context, str) and not context.strip():
        raise Invalid("context= is empty, so it would change nothing.")
    return context


def _path(location: Location | None) -> Path | None:
    """Absolute, since the user's function may change the working folder."""
    return None if location is None else Path(location).expanduser().absolute()
