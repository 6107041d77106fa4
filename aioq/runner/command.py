"""A run in the terminal: what `aioq measure` and `aioq study` print, and their exit codes."""

import json
import shlex
from collections.abc import Iterator

from aioq.errors import AioqError
from aioq.runner import results
from aioq.runner.endpoint.address import HIDDEN
from aioq.runner.errors import Unfinished, Untrusted
from aioq.runner.output import study_summary, summary
from aioq.runner.output.screen import Screen, console, text
from aioq.runner.run import Request, Run
from aioq.runner.settings import option_name
from aioq.terminal import program

UNFINISHED, DOES_NOT_HOLD, REFUSED, INTERRUPTED = 1, 2, 3, 130


class Command:
    def __init__(self, request: Request, *, as_json: bool) -> None:
        self.request, self.as_json, self.screen = request, as_json, Screen()
        self.run = Run(request, self.screen)

    def exit_code(self) -> int:
        try:
            self.run.carry_out()
        except KeyboardInterrupt:
            self._stop(Unfinished("Interrupted."))
            return INTERRUPTED
        except AioqError as error:
            return self._stop(error)
        assert self.run.folder
        if self.as_json:
            self._print_json()
            return 0
        output = console(stderr=False)
        if self.request.study:
            study_summary.show(output, self.run.done[0].result, self.run.settings.arms)
        else:
            summary.show(output, self.run.done)
        output.print(text(f"Prompts, replies and results are in {self.run.folder.path}", "dim"), soft_wrap=True)
        return 0

    def _stop(self, error: AioqError) -> int:
        resumable = self.run.begun and not isinstance(error, Untrusted)
        headline, _, rest = str(error).partition("\n")
        self.screen.say()
        self.screen.say(headline if isinstance(error, Unfinished) else f"Error: {headline}", "bold")
        if rest:
            self.screen.say(rest)
        for scored in self.run.done:
            if scored.url:
                self.screen.say(f"Already published: {scored.url}")
        commands = list(self._alternatives(error)) if resumable else []
        for why, command in commands:
            self.screen.offer(why, command)
        if self.as_json:
            self._print_json(error=error.code, message=str(error), **({"resume": commands[0][1]} if commands else {}))
        if isinstance(error, Untrusted):
            return DOES_NOT_HOLD
        return UNFINISHED if resumable or isinstance(error, Unfinished) else REFUSED

    def _alternatives(self, error: AioqError) -> Iterator[tuple[str, str]]:
        assert self.run.folder
        settings, request = self.run.settings, self.request
        words = [program("aioq"), settings.command, "--resume", str(self.run.folder.path)]
        unsaved = [(option_name(url), "URL") for url in ("base_url", "against_url") if HIDDEN in vars(settings)[url]]
        unsaved += [("--header", f"{name}: VALUE") for name in settings.header_names or ()]
        words += [word for option in unsaved for word in option]
        why = "Every reply so far is saved. To continue"
        if unsaved:
            why += ", fill in the words in capitals, which may hold a key and were not saved"
        flags = {"--accept-incomplete": request.accept_incomplete, "--yes": request.yes, "--json": self.as_json}
        command = shlex.join(words + [flag for flag, given in flags.items() if given])
        yield why, command
        for other, options in error.alternatives if isinstance(error, Unfinished) else ():
            yield other, f"{command} {options}"

    def _print_json(self, **failure: str) -> None:
        done, folder = self.run.done, {"runFolder": str(self.run.folder.path)} if self.run.folder else {}
        found = results.study_document(done) if self.request.study else results.document(done)
        print(json.dumps(found | folder | failure, indent=2))
