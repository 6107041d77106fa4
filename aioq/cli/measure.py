"""The options of `aioq measure`."""

from typing import Annotated

import typer

from aioq.cli.options import RunOptions, option, with_run_options


@with_run_options
def measure(
    options: RunOptions,
    baseline: Annotated[str | None, option("random|constant", "Answer without a model.")] = None,
    repeat: Annotated[int | None, option("N", "Measure N times; add mean and spread.", min=1, max=100)] = None,
    practice: Annotated[bool, typer.Option("--practice", help="Score Gate A and publish nothing.")] = False,
) -> None:
    """Measure a model and publish its signed score report.

    Only the endpoint sees OPENAI_API_KEY, and only the registry sees AIOQ_TOKEN and AIOQ_API_KEY.

    Exits 0 (done), 1 (stopped; --resume continues), 2 (the report does not hold), 3 (usage, network).
    """
    from aioq.runner.command import Measurement

    measurement = Measurement(
        vars(options) | {"baseline": baseline, "repeat": repeat, "practice": practice},
        resume=options.resume,
        out=options.out,
        context=options.context,
        header_lines=options.header or [],
        accept_incomplete=options.accept_incomplete,
        yes=options.yes,
        as_json=options.as_json,
    )
    raise typer.Exit(measurement.run())
