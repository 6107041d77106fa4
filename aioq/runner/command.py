"""`aioq measure` from its options to its exit code."""

import json
import shlex
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from aioq.errors import AioqError, Invalid
from aioq.formats.canonical import jcs_sha256
from aioq.runner import results
from aioq.runner.endpoint.address import HIDDEN, Address, credential
from aioq.runner.errors import Unfinished, Untrusted
from aioq.runner.execution import Execution
from aioq.runner.folder import PAPER, RESULT, SUBMISSION, RunFolder
from aioq.runner.option_values import given_settings, read_headers, read_text
from aioq.runner.output import summary
from aioq.runner.output.screen import Screen, console, text
from aioq.runner.plan import Plan, confirm, find_pack, pack_guide
from aioq.runner.prompts import prompt_template
from aioq.runner.registry_client import RegistryClient
from aioq.runner.settings import Settings, option_name
from aioq.terminal import program

UNFINISHED, DOES_NOT_HOLD, REFUSED, INTERRUPTED = 1, 2, 3, 130
_CHANGEABLE = ("base_url", "concurrency", "timeout", "max_tokens")


@dataclass
class Measurement:
    # The command line's options, by the names of their settings.
    options: dict[str, Any]
    resume: Path | None
    out: Path | None
    context: Path | None
    header_lines: list[str]
    accept_incomplete: bool
    yes: bool
    as_json: bool

    def run(self) -> int:
        self.screen = Screen()
        self.done: list[results.ScoredPaper] = []
        self.folder: RunFolder | None = None
        try:
            with ExitStack() as stack:
                self._measure(stack)
        except KeyboardInterrupt:
            self._stop(Unfinished("Interrupted."))
            return INTERRUPTED
        except OSError as error:
            return self._stop(Invalid(f"Cannot use {error.filename or 'the run folder'}: {error.strerror}."))
        except AioqError as error:
            return self._stop(error)
        assert self.folder
        if self.as_json:
            self._print_json()
        else:
            summary.show(output := console(stderr=False), self.done)
            output.print(text(f"Prompts, replies and results are in {self.folder.path}", "dim"), soft_wrap=True)
        return 0

    def _measure(self, stack: ExitStack) -> None:
        self.given, self.headers = given_settings(self.options), read_headers(self.header_lines)
        folder = RunFolder(self.resume) if self.resume else RunFolder.for_new_run(self.out)
        settings = self._resumed_settings(folder) if self.resume else self._new_settings()
        if self.resume:
            stack.enter_context(folder.locked())
        rounds = folder.rounds(settings)
        left = [
            paper_folder for paper_folders in rounds for paper_folder in paper_folders if not paper_folder.has(RESULT)
        ]
        registry = stack.enter_context(RegistryClient(settings.server, self.screen.say))
        plan = self._plan(
            settings, folder, registry, asks=not all(paper_folder.has(SUBMISSION) for paper_folder in left)
        )
        if left and not settings.practice:
            confirm(plan, len(left), registry, self.screen, yes=self.yes)
        work = stack.enter_context(Execution(plan, registry, self.screen))
        # Only settings that are known to work are saved.
        if plan.address and not (self.resume and plan.settings == folder.settings()):
            if settings.practice:
                registry.check_identity(plan.settings.identity())
            work.probed()
        if not self.resume:
            stack.enter_context(folder.locked())
            folder.check_unused()
            folder.save_template(None if settings.baseline else prompt_template(settings))
        if plan.address or not self.resume:
            folder.save(plan.settings, plan.context)
            self.screen.say(f"Run folder: {folder.path}", "dim")
        self.folder, self.settings = folder, plan.settings
        for paper_folders in rounds:
            try:
                work.complete(paper_folders)
            finally:
                # One arm can be public while the other is not, and the user must hear of it.
                self.done.extend(
                    results.checked(paper_folder, registry)
                    for paper_folder in paper_folders
                    if paper_folder.has(RESULT)
                )

    def _new_settings(self) -> Settings:
        settings = Settings(**self.given)
        settings.check()
        if self.context and not settings.paired:
            raise Invalid("--context is what the second arm of a pair is given. Add --paired.")
        return settings

    def _resumed_settings(self, folder: RunFolder) -> Settings:
        saved = folder.settings()
        fixed = [name for name, value in self.given.items() if name not in _CHANGEABLE and value != vars(saved)[name]]
        if fixed := fixed + [name for name in ("out", "context") if getattr(self, name)]:
            raise Invalid(f"A resumed run keeps its settings. Leave out {', '.join(map(option_name, fixed))}.")
        settings = replace(saved, **self.given)
        settings.check()
        if settings.max_tokens != saved.max_tokens and not settings.baseline:
            paper_folders = [paper_folder for paper_folders in folder.rounds(saved) for paper_folder in paper_folders]
            if any(paper_folder.has(SUBMISSION) and not paper_folder.has(RESULT) for paper_folder in paper_folders):
                raise Invalid("Answers under the old limit are waiting to be submitted. Leave out --max-tokens.")
            self.screen.say("The token limit has changed, so a paper that is still open is asked again in full.")
        return settings

    def _plan(self, settings: Settings, folder: RunFolder, registry: RegistryClient, *, asks: bool) -> Plan:
        address = context = None
        if settings.baseline and (settings.temperature is not None or settings.max_tokens):
            self.screen.say("A baseline asks no model, so it signs no temperature and no token limit.")
            settings = replace(settings, temperature=None, max_tokens=None)
        if asks and not settings.baseline:
            if HIDDEN in settings.base_url:
                raise Invalid(f"Give --base-url again. The run folder keeps no key, only {settings.base_url}")
            if missing := [name for name in settings.header_names or () if name not in self.headers]:
                raise Invalid(f"Give --header again for {', '.join(missing)}. The run folder keeps no header's value.")
            address = Address(settings.base_url, credential("OPENAI_API_KEY"), self.headers)
            settings = replace(settings, base_url=address.shown, header_names=address.header_names or None)
        prompt_sha256 = None if settings.baseline else jcs_sha256(prompt_template(settings))
        if self.resume and prompt_sha256 != folder.template_sha256():
            prompt_sha256 = None
            if asks:
                self.screen.say("This run began with another version's prompts, so it declares no promptSha256.")
        if self.resume:
            context = folder.context() if settings.paired else None
        else:
            context = read_text(self.context) if self.context else None
            settings = replace(settings, pack=(pack := find_pack(registry, settings)))
            if settings.paired and context is None:
                context = pack_guide(registry, pack)
        return Plan(settings, address, context, self.accept_incomplete, prompt_sha256)

    def _stop(self, error: AioqError) -> int:
        begun = self.folder is not None and any(self.folder.path.glob(f"*/{PAPER}"))
        resumable = begun and not isinstance(error, Untrusted)
        headline, _, rest = str(error).partition("\n")
        self.screen.say()
        self.screen.say(headline if isinstance(error, Unfinished) else f"Error: {headline}", "bold")
        if rest:
            self.screen.say(rest)
        for scored in self.done:
            if scored.report:
                self.screen.say(f"Already published: {scored.result['url']}")
        commands = list(self._alternatives(error)) if resumable else []
        for why, command in commands:
            self.screen.offer(why, command)
        if self.as_json:
            self._print_json(error=error.code, message=str(error), **({"resume": commands[0][1]} if commands else {}))
        if isinstance(error, Untrusted):
            return DOES_NOT_HOLD
        return UNFINISHED if resumable or isinstance(error, Unfinished) else REFUSED

    def _alternatives(self, error: AioqError) -> Iterator[tuple[str, str]]:
        assert self.folder
        words = [program("aioq"), "measure", "--resume", str(self.folder.path)]
        why = "Every reply so far is saved. To continue"
        if HIDDEN in self.settings.base_url:
            words += ["--base-url", "URL"]
            why += " (the URL may hold a key, so it was not saved)"
        for name in self.settings.header_names or ():
            words += ["--header", f"{name}: VALUE"]
        if self.settings.header_names:
            why += " (put in each header's value, which was not saved)"
        flags = {"--accept-incomplete": self.accept_incomplete, "--yes": self.yes, "--json": self.as_json}
        command = shlex.join(words + [flag for flag, given in flags.items() if given])
        yield why, command
        for other, options in error.alternatives if isinstance(error, Unfinished) else ():
            yield other, f"{command} {options}"

    def _print_json(self, **failure: str) -> None:
        folder = {"runFolder": str(self.folder.path)} if self.folder else {}
        print(json.dumps(results.document(self.done) | folder | failure, indent=2))
