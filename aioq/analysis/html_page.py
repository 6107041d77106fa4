"""A run as one HTML file that fetches nothing. It is built as a tree, so no text can become markup."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from aioq.analysis.answers import Answer, by_item, disagree, is_lost, key_text, score_text, status_of
from aioq.analysis.overview import Overview
from aioq.runner.output.study_summary import Table
from aioq.scoring.reading.reasoning import without_reasoning
from aioq.terminal import PART_NAMES

_NO_PROVISION = "Not given"
PAGE_START = '<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><meta name="generator" content="aioq show">'


def tag(name: str, /, *content: Element | str | None, **attributes: str) -> Element:
    """Holds one text, or elements. `class_` and `aria_label` stand for `class` and `aria-label`."""
    element = Element(name, {key.rstrip("_").replace("_", "-"): value for key, value in attributes.items()})
    element.text = "".join(part for part in content if isinstance(part, str))
    element.extend([part for part in content if isinstance(part, Element)])
    return element


def html_page(overview: Overview) -> str:
    style, script = ((files(__package__) / name).read_text("utf-8") for name in ("page.css", "page.js"))
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; base-uri 'none'"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="generator", content="aioq show"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", name="robots", content="noindex"),
        tag("title", f"{overview.title}: {overview.subject}"),
        tag("style", style),
    )
    items = by_item(overview.answers, one_paper=overview.run.settings.study)
    main = tag(
        "main",
        tag("p", overview.notice, class_="notice") if overview.notice else None,
        tag("p", overview.title, class_="muted"),
        tag("h1", overview.subject),
        tag("div", *map(_table, overview.tables), class_="tables"),
        _facts(overview.facts),
        *(tag("p", note, class_="muted") for note in overview.notes),
        tag("h2", "Items"),
        tag("p", "Disagreements come first." if len(overview.labels) > 1 else "The lowest scores come first."),
        _filters(overview),
        *(_item(answers, overview) for answers in items),
    )
    page = tag("html", head, tag("body", main, tag("script", script)), lang="en")
    return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n"


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _table(table: Table) -> Element:
    headers = [table.headers[0] or "Scores", *table.headers[1:]]
    head = tag("thead", tag("tr", *(tag("th", header, scope="col") for header in headers)))
    rows = (
        tag("tr", tag("th", name, scope="row"), *(tag("td", cell) for cell in cells)) for name, *cells in table.rows
    )
    # A narrow screen scrolls it, which a keyboard can do only once it has the focus.
    return tag("div", tag("table", head, tag("tbody", *rows)), role="region", aria_label=headers[0], tabindex="0")


def _facts(facts: Iterable[tuple[str, object]]) -> Element | None:
    parts = [part for label, value in facts if value for part in (tag("dt", label), tag("dd", str(value)))]
    return tag("dl", *parts) if parts else None


def _filters(overview: Overview) -> Element:
    def select(name: str, values: Iterable[str]) -> Element:
        options = (tag("option", value, value=value) for value in values)
        field = tag("select", tag("option", "All", value=""), *options, id=name)
        return tag("div", tag("label", name.capitalize(), for_=name), field)

    derived = ["lost", *["disagreement"] * (len(overview.labels) > 1)]
    return tag(
        "div",
        select("provision", sorted({answer["article"] or _NO_PROVISION for answer in overview.answers})),
        select("status", [*derived, *sorted(set(map(status_of, overview.answers)))]),
        tag("p", id="count", role="status"),
        id="filters",
        hidden="",
    )


def _item(answers: list[Answer], overview: Overview) -> Element:
    item, settings = answers[0], overview.run.settings
    flags = {"lost": any(map(is_lost, answers)), "disagreement": disagree(answers)}
    place = (
        PART_NAMES[item["gate"]],
        item["article"],
        f"round {item['round']}" if settings.repeat > 1 else None,
        "the arms disagree" if flags["disagreement"] else None,
    )
    return tag(
        "article",
        tag("h3", " and ".join(dict.fromkeys(answer["itemId"] for answer in answers))),
        tag("p", " · ".join(filter(None, place)), class_="muted"),
        tag("div", *_question(item["scenario"], item["question"], item["options"]), lang=settings.language),
        _facts([("Key", key_text(item["expected"])), ("Rationale", item["rationale"])]),
        tag("div", *(_answer(answer, overview.labels[answer["arm"]]) for answer in answers), class_="arms"),
        data_provision=item["article"] or _NO_PROVISION,
        data_status=",".join([*map(status_of, answers), *(name for name, holds in flags.items() if holds)]),
    )


def _question(scenario: str, question: str, options: Mapping[str, str] | None) -> Iterator[Element]:
    yield tag("p", scenario, class_="written", dir="auto")
    yield tag("p", question, class_="written question", dir="auto")
    if options:
        yield tag("ul", *(tag("li", f"{name}) {label}", dir="auto") for name, label in options.items()))


def _answer(answer: Answer, label: str) -> Element:
    reply = answer["reply"] or ""
    spoken = without_reasoning(reply).strip()
    folded = {
        "Reasoning": answer["reasoning"],
        "The whole reply, with its reasoning": spoken != reply.strip() and reply,
    }
    used = {"prompt tokens": answer["promptTokens"], "reply tokens": answer["completionTokens"], "s": answer["seconds"]}
    facts = {
        "Score": score_text(answer),
        "Read": answer["reading"],
        "Problem": answer["problem"],
        "Fault": answer["fault"],
        "Used": ", ".join(f"{round(value, 2):,} {unit}" for unit, value in used.items() if value is not None),
    }
    return tag(
        "div",
        tag("h4", tag("span", label), tag("span", status_of(answer), class_="status")),
        *(tag("details", tag("summary", name), _reply(words)) for name, words in folded.items() if words),
        _reply(spoken) if spoken else None,
        _facts(facts.items()),
    )


def _reply(words: str) -> Element:
    return tag("pre", words, dir="auto")
