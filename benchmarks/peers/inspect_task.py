"""The same prompts, as an Inspect AI task."""

from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.solver import generate


@task
def paper(prompts: str) -> Task:
    return Task(dataset=json_dataset(prompts), solver=generate())
