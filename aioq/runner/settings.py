"""What a run was asked to do. It is saved in the run folder, so it holds no credential."""

import re
from dataclasses import dataclass
from typing import Any

from aioq.errors import Invalid
from aioq.formats.jsonfile import unstorable

BASELINES = ("random", "constant")
# Request fields that --extra-body may not set, since a report would then declare what was not sent.
_OWN_FIELDS = {
    "model": "Use --model.",
    "messages": "Use --system or --context.",
    "stream": "Replies are never streamed.",
    "temperature": "Use --temperature.",
    "max_tokens": "Use --max-tokens.",
    "max_completion_tokens": "Use --max-tokens.",
    "reasoning_effort": "Use --reasoning-effort.",
    "seed": "Use --seed.",
}


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    """How one model is asked."""

    model: str = ""
    base_url: str = ""
    # Their values are secrets, so a resumed run is given them again.
    header_names: list[str] | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    reasoning_effort: str | None = None
    seed: int | None = None
    system: str | None = None
    extra_body: dict[str, Any] | None = None
    concurrency: int = 8
    timeout: float = 300

    def check(self) -> None:
        if odd := [name for name, value in vars(self).items() if re.search("[\ud800-\udfff]", str(value))]:
            raise Invalid(f"{option_name(odd[0])} is not valid text. Set the terminal's encoding to UTF-8.")
        if self.reasoning_effort and not re.fullmatch("[a-z]{1,20}", self.reasoning_effort):
            raise Invalid("--reasoning-effort is one word, such as low, medium or high.")
        if not isinstance(self.extra_body, dict | None):
            raise Invalid('--extra-body is a JSON object, such as {"top_p": 0.9}.')
        if taken := [field for field in self.extra_body or () if field in _OWN_FIELDS]:
            raise Invalid(f"--extra-body cannot set {taken[0]}. {_OWN_FIELDS[taken[0]]}")
        if problems := list(unstorable(self.extra_fields)):
            raise Invalid("--seed or --extra-body has a value that cannot be signed.", problems)

    @property
    def extra_fields(self) -> dict[str, Any]:
        """The request's fields that `promptSha256` covers."""
        named = {"reasoning_effort": self.reasoning_effort, "seed": self.seed}
        return {name: value for name, value in named.items() if value is not None} | (self.extra_body or {})


@dataclass(frozen=True, kw_only=True)
class Settings(ModelSettings):
    server: str = ""
    operator: str = ""
    email: str = ""
    operator_url: str | None = None
    published_name: str | None = None
    model_version: str = ""
    baseline: str | None = None
    pack: str | None = None
    paired: bool = False
    repeat: int = 1
    practice: bool = False
    language: str = "en"

    def check(self) -> None:
        for_model = ("model", "model_version", "base_url")
        needed = ("server", "operator", "email", *(() if self.baseline else for_model))
        if missing := [name for name in needed if not getattr(self, name)]:
            hint = " To try it without a model, give --baseline random." if "model" in missing else ""
            raise Invalid(f"Missing {', '.join(map(option_name, missing))}.{hint}")
        super().check()
        if "@" in self.server:
            raise Invalid("--server may not hold a user or a password. The registry's token goes in AIOQ_TOKEN.")
        if self.baseline and self.baseline not in BASELINES:
            raise Invalid(f"--baseline is {' or '.join(BASELINES)}.")
        unused = (*for_model, "paired", "published_name", "reasoning_effort", "seed", "system", "extra_body")
        if self.baseline and (extra := [name for name in unused if getattr(self, name) != getattr(Settings, name)]):
            raise Invalid(f"A baseline asks no model, so it takes no {', '.join(map(option_name, extra))}.")

    @property
    def arms(self) -> tuple[str, ...]:
        return ("unadapted", "adapted") if self.paired else ("unadapted",)

    @property
    def model_name(self) -> str:
        return f"Baseline: {self.baseline} answers" if self.baseline else self.published_name or self.model

    def identity(self) -> dict[str, Any]:
        return {
            "modelName": self.model_name,
            "modelVersion": "no model" if self.baseline else self.model_version,
            "operator": {"name": self.operator, "email": self.email, "url": self.operator_url},
            "packId": self.pack,
        }


def option_name(field: str) -> str:
    return "--" + field.replace("_", "-")
