"""The docs' Python recipes, as they are written. `make test-tools` installs what they need into .venv-recipes."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.chat_endpoint import completion
from tests.support.clients import ROOT

pytestmark = pytest.mark.tools
BIN = ROOT / ".venv-recipes/bin"


def recipe(heading):
    section = (ROOT / "docs/private-runs.md").read_text().partition(f"### {heading}\n")[2].partition("\n##")[0]
    return re.findall(r"```python\n(.*?)```", section, re.DOTALL)


def runs(program, *arguments, **environment):
    own = {"PATH": f"{BIN}:{os.environ['PATH']}", "HOME": os.fspath(Path.cwd())}
    return subprocess.run(
        [BIN / program, *arguments], env=own | environment, capture_output=True, text=True, timeout=300
    )


def test_the_notebook_runs_in_a_jupyter_kernel_into_a_frame(chat, tmp_path):
    sources = [*recipe("In a notebook"), "print(type(frame).__name__, len(frame), frame.conformance.dtype)"]
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [blank | {"source": source} for source in sources]
    notebook = tmp_path / "recipe.ipynb"
    notebook.write_text(json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}))
    done = runs("jupyter-execute", "--inplace", notebook, OPENAI_API_KEY="none", OPENAI_BASE_URL=f"{chat.url}/v1")
    assert done.returncode == 0, done.stderr
    study, pivot, frame = (cell["outputs"][-1] for cell in json.loads(notebook.read_text())["cells"])
    assert "<th>With context</th>" in "".join(study["data"]["text/html"])
    assert "unadapted" in "".join(pivot["data"]["text/html"])
    assert ("".join(frame["text"]), len(chat.requests)) == ("DataFrame 216 float64\n", 216)


def test_a_model_is_reached_through_inspect_ai(chat):
    [script] = recipe("Through Inspect AI")
    keys = {"LOCAL_API_KEY": "none", "LOCAL_BASE_URL": f"{chat.url}/v1"}
    done = runs("python", "-c", script, **keys)
    assert done.returncode == 0, done.stderr
    assert re.search(r"my-model.*Gate B +96 +0\.\d\d \(", done.stdout, re.DOTALL)
    assert [request.body["model"] for request in chat.requests] == ["my-model"] * 108
    chat.spoil(completion("V:Ach", "length"))
    assert "no answer to 1 item" in runs("python", "-c", script, **keys).stderr
