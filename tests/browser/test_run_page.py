"""The page that `aioq show --html` writes."""

import pytest

import aioq
from aioq.banks.private import bank_from_files
from aioq.cli.main import run
from aioq.runner.folder import items_of
from tests.support.keyed_model import keyed_model


@pytest.mark.parametrize(("scheme", "width"), [("light", 375), ("dark", 1280)])
def test_the_page_is_accessible_filters_and_fetches_nothing(chromium, axe, tmp_path, scheme, width):
    items = items_of(bank_from_files(["starter"]).paper)
    old, new = (keyed_model(items, lambda item, lost=lost: item["id"] == lost) for lost in ("", items[-1]["id"]))
    names = {"model_name": "<b>new</b>", "against_name": "old"}
    study = aioq.study(new, against=old, bank="starter", out=tmp_path / "run", quiet=True, **names)
    file = tmp_path / "run.html"
    assert run(["show", str(study.run_folder), "--html", str(file)]) == 0
    with chromium.new_context(color_scheme=scheme, viewport={"width": width, "height": 800}) as context:
        page, faults = context.new_page(), []
        page.add_init_script(axe)
        page.on("request", lambda sent: sent.url == file.as_uri() or faults.append(sent.url))
        page.on("console", lambda line: faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(file.as_uri())
        visible = page.locator("article:visible")
        assert visible.count() == 108 and page.title().startswith("Private study: <b>new</b>")
        assert items[-1]["id"] in visible.first.inner_text() and "<script>" in visible.first.inner_text()
        assert "Let me see." not in visible.first.inner_text()
        left, right = (arm.bounding_box() for arm in visible.first.locator(".arms > div").all())
        assert (left["y"] == right["y"]) == (width == 1280)
        page.get_by_label("Provision", exact=True).select_option(items[12]["article"])
        assert visible.count() == sum(item["article"] == items[12]["article"] for item in items)
        page.get_by_label("Provision", exact=True).select_option("")
        page.get_by_label("Status").select_option("disagreement")
        assert page.get_by_role("status").inner_text() == "1 of 108 items"
        visible.locator("summary").click()
        assert "Let me see." in visible.inner_text()
        assert page.evaluate("async () => (await axe.run()).violations.map(found => found.id)") == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert faults == []
