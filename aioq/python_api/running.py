"""`aioq.study` and `aioq.measure`."""

from pathlib import Path
from typing import Unpack

from aioq.errors import AioqError
from aioq.python_api.options import MeasureOptions, StudyOptions, in_keywords, request_of
from aioq.python_api.results import MeasureResult, StudyResult
from aioq.runner import results
from aioq.runner.errors import Unfinished, Untrusted
from aioq.runner.models.functions import ModelFunction
from aioq.runner.output.screen import Screen
from aioq.runner.run import Request, Run
from aioq.runner.saved import load_run
from aioq.runner.settings import AGAINST


def study(
    model: ModelFunction | str | None = None,
    *,
    against: ModelFunction | str | None = None,
    **options: Unpack[StudyOptions],
) -> StudyResult:
    """Puts one large paper to a model, or to two, as `aioq study` does.

    `model` is a function, plain or async, from prompt to reply, or a model's name at `base_url`. `against` is a second
    one, and the difference is `model` less it. With `bank` the study is private. With `server` it is signed and
    published, and needs `publish=True`.

    Raises `Unfinished` if an item has no reply, as when the function raised. `resume=error.run_folder` then asks only
    what is missing.
    """
    run, folder = _carried_out(request_of(StudyOptions, {"model": model, AGAINST: against}, options), options)
    [scored] = run.done
    return StudyResult(dict(scored.result["study"]), load_run(folder).items, folder, run.settings.arms, scored.url)


def measure(model: ModelFunction | str | None = None, **options: Unpack[MeasureOptions]) -> MeasureResult:
    """Measures a model for a signed score report, as `aioq measure` does.

    `model` is as for `study`. It needs `publish=True`, or `practice=True` to score Gate A and publish nothing.
    """
    run, folder = _carried_out(request_of(MeasureOptions, {"model": model}, options), options)
    return MeasureResult(results.document(run.done), load_run(folder).items, folder)


class _CallersScreen(Screen):
    """Consent is an argument here."""

    why_not_asking = "Nothing is published without your consent."

    @property
    def can_ask(self) -> bool:
        return False


def _carried_out(request: Request, options: StudyOptions | MeasureOptions) -> tuple[Run, Path]:
    run = Run(request, screen := _CallersScreen())
    screen.console.quiet = options.get("quiet", False)
    try:
        run.carry_out()
    except AioqError as error:
        error.message = "\n".join([in_keywords(error.message), *_advice(run, error)])
        error.run_folder = run.folder.path if run.folder else None
        # Without the runner's own frames, but with the exception of the user's function.
        raise error.with_traceback(None) from error.__cause__
    except KeyboardInterrupt as interrupt:
        for line in _advice(run, interrupt):
            interrupt.add_note(line)
        raise
    assert run.folder
    return run, run.folder.path


def _advice(run: Run, error: BaseException) -> list[str]:
    lines = [f"Already published: {scored.url}" for scored in run.done if scored.url]
    if run.folder and run.begun and not isinstance(error, Untrusted):
        lines.append(f"Every reply so far is saved. To continue, call it again with resume={str(run.folder.path)!r}.")
        ways = error.alternatives if isinstance(error, Unfinished) else ()
        lines += [f"{why}: {in_keywords(option).replace('= ', '=')}" for why, option in ways]
    return lines
