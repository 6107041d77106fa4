"""What a run was asked to do. It is saved in the run folder, so it holds no credential."""

import re
from dataclasses import dataclass
from typing import Any

from aioq.errors import Invalid
from aioq.formats.jsonfile import unstorable

BASELINES = ("random", "constant")
# The first arm of a study of two models.
AGAINST = "against"
LIMITS: dict[str, dict[str, float]] = {
    "temperature": {"min": 0, "max": 100},
    "max_tokens": {"min": 1, "max": 10**9},
    "concurrency": {"min": 1, "max": 256},
    "timeout": {"min": 0.1, "max": 86400},
    "repeat": {"min": 1, "max": 100},
}
_NO_VERSION = "no version given"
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
    study: bool = False
    # Where a private study's items come from.
    bank: list[str] | None = None
    sealed: bool = False
    against_model: str = ""
    against_version: str = ""
    against_url: str = ""
    # Those of "model" and "against" that are Python functions, and so have no endpoint.
    functions: list[str] | None = None

    def check(self) -> None:
        self._check_missing()
        super().check()
        if any("@" in address for address in (self.server, *filter(is_address, self.bank or ()))):
            option = "--bank" if self.bank else "--server"
            raise Invalid(f"{option} may not hold a user or a password. The registry's token goes in AIOQ_TOKEN.")
        if self.baseline and self.baseline not in BASELINES:
            raise Invalid(f"--baseline is {' or '.join(BASELINES)}.")
        if self.baseline:
            unused = ("model", "model_version", "base_url", "paired", "published_name", "reasoning_effort")
            self._refuse("A baseline asks no model", *unused, "seed", "system", "extra_body", "against_model")
        if self.bank:
            self._refuse("With --bank nothing is published", "server", "sealed")
            if len(self.bank) > 1 and any(map(is_address, self.bank)):
                raise Invalid("--bank takes a registry's address alone, or else files and folders.")
        if self.paired:
            self._refuse("A study has at most two arms, and --paired has both", "against_model")
        if self.functions:
            own_urls = {"model": "base_url", AGAINST: "against_url"}
            urls = [own_urls[name] for name in self.functions]
            self._refuse("A function is given the prompt alone", "system", "seed", "extra_body", *urls)
        twins = self.against_model == self.model and self.against_version != self.model_version
        if twins and self.base_url and not (self.against_url or self.functions):
            raise Invalid("Both arms would ask one model at one endpoint, as two versions. Give --against-url too.")

    def _check_missing(self) -> None:
        if self.study and not (self.server or self.bank):
            raise Invalid("Give --bank starter to score privately, or --server to publish a study.")
        needed, functions = [] if self.bank else ["server", "operator", "email"], self.functions or ()
        if not self.baseline:
            needed += ["model", "model_version", *["base_url"] * ("model" not in functions)]
        if self.against_model or self.against_version or self.against_url:
            has_endpoint = self.base_url or "base_url" in needed or self.baseline or AGAINST in functions
            needed += ["against_model", "against_version", *["against_url"] * (not has_endpoint)]
        optional = ("model_version", "against_version") if self.bank else ()
        if missing := [name for name in needed if not getattr(self, name) and name not in optional]:
            hint = " To try it without a model, give --baseline random." * ("base_url" in missing and not self.model)
            raise Invalid(f"Missing {', '.join(map(option_name, missing))}.{hint}")

    def _refuse(self, reason: str, *names: str) -> None:
        if extra := [name for name in names if getattr(self, name) != getattr(Settings, name)]:
            raise Invalid(f"{reason}, so it takes no {', '.join(map(option_name, extra))}.")

    @property
    def command(self) -> str:
        return "study" if self.study else "measure"

    @property
    def arms(self) -> tuple[str, ...]:
        if self.paired:
            return "unadapted", "adapted"
        if self.study:
            return (AGAINST, "model") if self.against_model else ("model",)
        return ("unadapted",)

    def model_of(self, arm: str) -> dict[str, Any]:
        if self.baseline:
            name, version = f"Baseline: {self.baseline} answers", "no model"
        elif arm == AGAINST:
            name, version = self.against_model, self.against_version
        else:
            name, version = self.published_name or self.model, self.model_version
        return {"modelName": name, "modelVersion": version or _NO_VERSION}

    def models(self) -> list[dict[str, Any]]:
        return list(map(self.model_of, self.arms))

    def identity(self) -> dict[str, Any]:
        operator = {"name": self.operator, "email": self.email, "url": self.operator_url}
        return self.model_of(self.arms[-1]) | {"operator": operator, "packId": self.pack}


def is_address(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def option_name(field: str) -> str:
    return "--" + field.replace("_", "-")
