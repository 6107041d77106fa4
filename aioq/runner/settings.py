"""What a run was asked to do. It is saved in the run folder, so it holds no credential."""

import re
from dataclasses import dataclass
from typing import Any

from aioq.errors import Invalid

BASELINES = ("random", "constant")


@dataclass(frozen=True)
class Settings:
    server: str = ""
    operator: str = ""
    email: str = ""
    operator_url: str | None = None
    model: str = ""
    model_version: str = ""
    base_url: str = ""
    baseline: str | None = None
    pack: str | None = None
    paired: bool = False
    repeat: int = 1
    practice: bool = False
    temperature: float | None = None
    max_tokens: int | None = None
    concurrency: int = 8
    timeout: float = 300
    language: str = "en"

    def check(self) -> None:
        for_model = ("model", "model_version", "base_url")
        needed = ("server", "operator", "email", *(() if self.baseline else for_model))
        if missing := [name for name in needed if not getattr(self, name)]:
            hint = " To try it without a model, give --baseline random." if "model" in missing else ""
            raise Invalid(f"Missing {', '.join(map(option_name, missing))}.{hint}")
        if odd := [name for name, value in vars(self).items() if re.search("[\ud800-\udfff]", str(value))]:
            raise Invalid(f"{option_name(odd[0])} is not valid text. Set the terminal's encoding to UTF-8.")
        if "@" in self.server:
            raise Invalid("--server may not hold a user or a password. The registry's token goes in AIOQ_TOKEN.")
        if self.baseline and self.baseline not in BASELINES:
            raise Invalid(f"--baseline is {' or '.join(BASELINES)}.")
        if self.baseline and (extra := [name for name in (*for_model, "paired") if getattr(self, name)]):
            raise Invalid(f"A baseline asks no model, so it takes no {', '.join(map(option_name, extra))}.")

    @property
    def arms(self) -> tuple[str, ...]:
        return ("unadapted", "adapted") if self.paired else ("unadapted",)

    @property
    def model_name(self) -> str:
        return f"Baseline: {self.baseline} answers" if self.baseline else self.model

    def identity(self) -> dict[str, Any]:
        return {
            "modelName": self.model_name,
            "modelVersion": "no model" if self.baseline else self.model_version,
            "operator": {"name": self.operator, "email": self.email, "url": self.operator_url},
            "packId": self.pack,
        }


def option_name(field: str) -> str:
    return "--" + field.replace("_", "-")
