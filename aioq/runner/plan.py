"""What a run will do, once its settings are known to fit together."""

from collections.abc import Mapping
from dataclasses import dataclass

from aioq.formats.canonical import Document, sha256_hex
from aioq.runner.endpoint.address import Address
from aioq.runner.folder import SUBMISSION, PaperFolder
from aioq.runner.models.functions import ModelFunction
from aioq.runner.output.screen import count
from aioq.runner.reply import Reply
from aioq.runner.settings import Settings


@dataclass(frozen=True)
class Plan:
    settings: Settings
    # By arm. It is empty for a baseline, and when nothing is left to ask.
    models: Mapping[str, Address | ModelFunction]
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

    def accepts(self, reply: Reply) -> bool:
        return reply.outcome == "answered" or (self.accept_incomplete and reply.outcome != "failed")

    @property
    def destinations(self) -> str:
        shown = (model.shown if isinstance(model, Address) else "your function" for model in self.models.values())
        return " and ".join(dict.fromkeys(shown))

    def requests(self, paper_folder: PaperFolder, size: int) -> str:
        """A sentence on what a study's paper of this size will cost, or "" if it asks no model."""
        if not self.models or paper_folder.has(SUBMISSION):
            return ""
        saved = sum(sum(map(self.accepts, arm.replies(self.settings.max_tokens).values())) for arm in paper_folder.arms)
        parts = (
            f"It makes {count(size * len(paper_folder.arms) - saved, 'request')} to {self.destinations}",
            f" ({count(size, 'item')}, {count(len(paper_folder.arms), 'arm')}",
            f", less {saved} already answered)" if saved else ")",
            ", after a probe." if any(isinstance(model, Address) for model in self.models.values()) else ".",
        )
        return "".join(parts)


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
