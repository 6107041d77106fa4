"""A model that knows the keys, so that a test can choose which items it loses."""

from aioq.runner.prompts import build_prompt

# Markup, a terminal's controls and a spreadsheet's formulas.
ODD_TEXT = '=1+1 <img src=x onerror="document.title=1"></pre><script>document.title=1</script>\x1b[2J[b];@x\n-2 한글'


def right_answer(item):
    if "choice" in (expected := item["expected"]):
        return expected["choice"]
    pairs = {layer: [*codes.get("deprioritized", [])[:1], codes["prevailed"][0]] for layer, codes in expected.items()}
    return " | ".join(f"{layer.upper()}:{'<'.join(pair)}" for layer, pair in pairs.items())


def keyed_model(items, wrong):
    replies = {
        build_prompt(item): ODD_TEXT if wrong(item) else f"<think>Let me see.</think>{right_answer(item)}"
        for item in items
    }
    return lambda prompt: replies[prompt]
