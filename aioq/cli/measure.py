"""The options of `aioq measure`."""

from typing import Annotated

import typer

from aioq.cli.options import RunOptions, option, with_run_options
from aioq.runner.settings import LIMITS


@with_run_options
def measure(
    options: RunOptions,
    repeat: Annotated[int | None, option("N", "Measure N times; add mean and spread.", **LIMITS["repeat"])] = None,
    practice: Annotated[bool, typer.Option("--practice", help="Score Gate A and publish nothing.")] = False,
) -> None:
    """Measure a model and publish its signed score report.

    Only the endpoint sees OPENAI_API_KEY, and only the registry sees AIOQ_TOKEN and AIOQ_API_KEY.

    Exits 0 (done), 1 (stopped; --resume continues), 2 (the report does not hold), 3 (usage, network).
    """
    options.run({"repeat": repeat, "practice": practice}, study=False)
