"""The docs name everything that a user can set or run, and nothing that is gone."""

import re

import pytest
import typer
from django.core.management import get_commands, load_command_class

from aioq.cli.main import app
from aioq_site.http.openapi import operations
from aioq_site.mcp.tools import TOOLS
from tests.support.clients import ROOT, command

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
DOCS = "\n".join(page.read_text() for page in PAGES)
OURS = ("aioq_site", "evaluation", "itembank", "registry", "operators")


def undocumented(names, text=DOCS):
    assert names
    return sorted(name for name in names if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text))


def test_every_setting_is_documented():
    source = "\n".join(path.read_text() for path in (ROOT / "aioq_site").rglob("*.py"))
    read = set(re.findall(r'\(\s*"(AIOQ_[A-Z_]+|[A-Z]+_URL)"', source))
    page = (ROOT / "docs/deploying.md").read_text()
    assert set(re.findall(r"^\| `([A-Z_]+)` \|", page, re.MULTILINE)) == read


def test_every_site_command_and_its_options_are_documented():
    stock = {
        option
        for action in load_command_class("django.core", "check").create_parser("", "")._actions
        for option in action.option_strings
    }
    for name, package in get_commands().items():
        if package in OURS and name not in ("createsuperuser", "migrate"):
            actions = load_command_class(package, name).create_parser("", name)._actions
            options = {option for action in actions for option in action.option_strings} - stock - {"--skip-checks"}
            assert not undocumented({name, *options}), name


def test_every_option_of_the_aioq_command_is_documented():
    for name, subcommand in typer.main.get_command(app).commands.items():
        options = {option for parameter in subcommand.params for option in parameter.opts if option.startswith("--")}
        assert not undocumented({f"aioq {name}", *options})


def test_every_endpoint_tool_and_make_target_is_documented():
    assert not undocumented({path for _, path, _ in operations()} | set(TOOLS), (ROOT / "docs/api.md").read_text())
    targets = re.search(r"\.PHONY: (.+)", (ROOT / "Makefile").read_text())[1].split()
    assert not undocumented({f"make {target}" for target in targets} - {"make install-dev"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_source_paths_exist(page):
    text = page.read_text()
    targets = [page.parent / link for link in re.findall(r"\]\((?!http)([^)#]+)", text)]
    targets += [ROOT / path for path in re.findall(rf"`((?:aioq|{'|'.join(OURS)}|static|deploy)/[\w./]*)`", text)]
    assert [target for target in targets if not target.exists()] == []
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text()


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_to_sections_find_their_heading(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#([^)]+)\)", page.read_text())
    assert [(path, anchor) for path, anchor in links if anchor not in anchors(page.parent / (path or page.name))] == []


def test_the_architecture_page_lists_every_folder():
    page = (ROOT / "docs/architecture.md").read_text()
    for package in ("aioq", "aioq_common", *OURS):
        [listed] = re.findall(rf"^\| `{package}` \|.+\| (.+) \|$", page, re.MULTILINE)
        folders = {path.parent.name for path in (ROOT / package).glob("*/__init__.py")}
        assert set(re.findall(r"\w+", listed)) == folders - {"management", "migrations", "templatetags"}


def test_the_migrations_match_the_models(db):
    assert "No changes" in command("makemigrations", "--check", "--dry-run")
