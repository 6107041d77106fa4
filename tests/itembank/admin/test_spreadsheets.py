import csv
import io
import tempfile
import zipfile
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook

from aioq.banks.sources import read_sources
from aioq.errors import AioqError, TooLarge
from aioq.formats.bank_files import keyed_articles
from aioq.formats.commitment import item_hash
from itembank.files.importing import import_sources
from itembank.files.items import read_item
from itembank.files.spreadsheets import reading, transfer
from itembank.files.spreadsheets.columns import item_of
from itembank.files.spreadsheets.template import template
from itembank.files.spreadsheets.transfer import export_spreadsheet, import_spreadsheet
from itembank.models import BankItem, Pack
from tests.support import banks
from tests.support.clients import load
from tests.support.staff import as_csv, choice_row, row, stored

ARTICLES = keyed_articles(banks.ARTICLES)
KINDS = pytest.mark.parametrize("kind", ["csv", "xlsx"])
AWKWARD = [
    'Commas, "quotes"; and\ta tab',
    "Two\nlines\r\nand a third\r",
    "안전이 먼저다 🙂",
    "None",
    "N/A",
    "#N/A",
    "0",
    "007",
    "TRUE",
    "1/2",
    "=1+1",
    "'=1+1",
    "+1",
    "-1",
    "@SUM(A1)",
    "\t=1+1",
    "'tis",
    "  padded ",
    "bell\x07 _x000D_ _x005F_ _x0041_",
]


def items_of(data, pack_id=banks.PACK, articles=ARTICLES):
    table = reading.Table()
    results = [item_of(cells, pack_id, articles) for _, cells in reading.read_rows(data, table)]
    assert not table.problems + [problem for _, problems in results for problem in problems]
    return [item for item, _ in results]


def documents(data):
    return [item.document() for item in items_of(data)]


def unsaved(raw):
    item, problems = read_item(raw | {"salt": "0123456789abcdef" * 2}, banks.PACK, "B", ARTICLES)
    assert not problems
    return item


def with_text(text, bank_id="v"):
    options = [{"id": "a", "label": {"en": text}}, {"id": "b", "label": {"en": "Other", "ko": text}}]
    changes = {"scenario": {"en": text, "pt-BR": "Sim"}, "options": options, "expected": {"choice": "a"}}
    return unsaved(banks.variant(bank_id, choice=True) | changes)


def workbook(*rows, before=(), change=None):
    book = Workbook()
    for line in (*before, list(rows[0]), *(list(each.values()) for each in rows)):
        book.active.append(line)
    if change:
        change(book)
    book.save(data := io.BytesIO())
    return data.getvalue()


@pytest.fixture
def pack(api):
    load(banks.pack())
    return Pack.objects.get()


@KINDS
def test_awkward_texts_and_unusual_shapes_survive_a_round_trip(kind):
    items = [with_text(text, f"v{n}") for n, text in enumerate(AWKWARD)]
    options = [{"id": id_, "label": {"en": id_, "ko": ""}, "note": 1} for id_ in ("Yes", "No", "no_way")]
    shapes = [
        {"expected": {"v": {"prevailed": ["Sep", "Sdt"], "deprioritized": []}, "e": None, "why": "Because."}},
        {"responseFormat": "choice", "options": options, "expected": {"choice": "No", "adjacentChoices": []}},
        {"weight": 0.125, "note": {"ko": "메모"}, "axes": {"role": "-x etc.", "pressure": "cost", "severity": "high"}},
    ]
    items += [unsaved(banks.variant(f"s{n}") | shape) for n, shape in enumerate(shapes)]
    assert documents(export_spreadsheet(items, kind)) == [item.document() for item in items]


@settings(max_examples=40)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\x00")).filter(str.strip))
def test_any_text_keeps_its_hash_in_a_csv_file(text):
    item = with_text(text)
    assert list(map(item_hash, documents(export_spreadsheet([item], "csv")))) == [item_hash(item.document())]


def test_no_exported_cell_is_a_formula():
    items = [with_text(text, f"v{n}") for n, text in enumerate(AWKWARD)]
    lines = csv.reader(io.StringIO(export_spreadsheet(items, "csv").decode("utf-8-sig"), newline=""))
    assert not [cell for line in lines for cell in line if cell.lstrip().startswith(tuple("=+-@"))]
    sheet = load_workbook(io.BytesIO(export_spreadsheet(items, "xlsx"))).active
    assert {cell.data_type for line in sheet for cell in line if cell.value is not None} == {"s"}


def test_an_edited_cell_wins_over_the_exact_form_beside_it():
    data = export_spreadsheet([with_text("  padded ")], "csv")
    [edited] = documents(data.replace(b'"  padded "', b'"Rewritten"', 1))
    assert edited["scenario"]["en"] == "Rewritten"
    assert edited["options"][0]["label"]["en"] == "  padded "


@KINDS
def test_the_published_banks_keep_their_hashes(api, standards, kind):
    import_sources(read_sources([standards / "standards-packs", standards / "item-banks"]), "test")
    for pack in Pack.objects.exclude(items=None):
        items = list(pack.items.all())
        articles = keyed_articles(pack.articles())
        again = items_of(export_spreadsheet(items, kind), pack.pk, articles)
        assert [item.document() for item in again] == [item.document() for item in items]


CLEAN = [choice_row("one", scenario_en="안전, first;\nthen speed", weight="1.5"), choice_row("two", weight="1")]


@pytest.mark.parametrize(
    "saved",
    [
        lambda: b"\xef\xbb\xbf" + as_csv(*CLEAN),
        lambda: as_csv(*CLEAN, delimiter="\t").decode().encode("utf-16"),
        lambda: b"sep=;\r\n" + as_csv(*CLEAN, delimiter=";").replace(b"1.5", b"1,5"),
        lambda: b"My items, spring\n\n" + as_csv(*CLEAN) + b",,,\n  \n",
        lambda: as_csv(*CLEAN).replace(b"\n", b"\r\n").replace(b"\r\r", b"\r"),
        lambda: as_csv(*({f" {name.upper().replace('_', ' ')} ": v for name, v in r.items()} for r in CLEAN)),
        lambda: as_csv(*(dict(reversed(r.items())) | {"Notes": "mine"} for r in CLEAN)),
        lambda: as_csv(
            *(r | {"gate": "Gate b", "format": "Choice", "choice": " B", "article": "rule one"} for r in CLEAN)
        ),
        lambda: as_csv(*(r | {"role": "ｐｒｏｖｉｄｅｒ", "pressure": "Cost.", "choice": "b."} for r in CLEAN)),
        lambda: as_csv(*CLEAN).decode().replace(" ", "\xa0").encode(),
        lambda: workbook(*(r | {"weight": float(r["weight"])} for r in CLEAN), before=[["My items"], []]),
        lambda: workbook(*CLEAN, change=lambda book: book.create_sheet("Notes", 0).append(["Read me"])),
    ],
    ids=[
        "mark",
        "utf16",
        "semicolons",
        "title",
        "crlf",
        "headings",
        "columns",
        "case",
        "keywords",
        "nbsp",
        "xlsx",
        "later-sheet",
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(saved):
    found = documents(saved())
    assert found == documents(as_csv(*CLEAN))
    assert (found[0]["scenario"], found[0]["weight"]) == ({"en": "안전, first;\nthen speed"}, 1.5)


def test_an_option_typed_as_a_number_or_a_truth_value_stays_text():
    [item] = items_of(workbook(choice_row(option_a_en=0, option_b_en="None", option_c_en=False, option_d_en=2.5)))
    assert [option["label"]["en"] for option in item.options] == ["0", "None", "FALSE", "2.5"]


def bomb():
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 4_000_000)
    return data.getvalue()


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (as_csv(row("a"), row("b", v_prevailed="Xyz")), "Row 3, column v_prevailed: 'Xyz' is not a code"),
        (as_csv(row("a"), row("b", v_prevailed="")), "Row 3, column v_prevailed: needs at least one code"),
        (as_csv(row("a"), row("a")), "Row 3, column id: row 2 has this id too"),
        (as_csv(row("a b")), "Row 2, column id: 'a b' must be"),
        (as_csv(row(article="Rule Nine")), "column article: 'Rule Nine' is not a provision"),
        (as_csv(row(role="")), "column role: is empty"),
        (as_csv(row()).replace(b"role", b"who"), "the file has no such column"),
        (as_csv(row()) + b"Total", "Row 3: has no provision, scenario or question"),
        (as_csv(row(gate="C")), "column gate"),
        (as_csv(row(gate="A")), "column role: a Gate A item has none"),
        (as_csv(row(weight="0")), "column weight"),
        (as_csv(row(weight="nan")), "column weight: 'nan' must be a number"),
        (as_csv(row(weight="1,500")), "could be 1500 or 1.500"),
        (as_csv(row(scenario_en="")), "column scenario_en: has no text"),
        (as_csv(row(scenario_en="a\x00b")), "Row 2, column scenario_en: holds a NUL"),
        (as_csv(row(other="[1]")), "column other"),
        (as_csv(row(other='{"expected": 3}')), "column other"),
        (as_csv(row(pack="another")), "column pack"),
        (as_csv(row("a", salt="a" * 32), row("b", salt="a" * 32)), "Row 3, column salt: belongs to a"),
        (as_csv(choice_row(choice="z")), "column choice: 'z' is not among the options"),
        (as_csv(row(wieght="2")), "is it meant to be weight?"),
        (as_csv(row(Scenario="again")), "has this column twice"),
        (as_csv(row()).rstrip() + b",stray", "Row 2: has a cell under no heading"),
        (as_csv(row()) + b'"never closed', "not valid CSV"),
        (as_csv(row()) + b"\x81\x00\x8d\xff", "CSV UTF-8"),
        (b"id,scenario_en\n", "no items"),
        (b"name,text\n1,2\n", "no header row"),
        (b"PK\x03\x04 and no more", "damaged"),
        (b"\xd0\xcf\x11\xe0", "Save it as XLSX"),
        (bomb, "unpacks to too much"),
        (lambda: workbook(choice_row(option_a_en=date(2026, 1, 2))), "column option_a_en: was turned into a date"),
        (lambda: workbook(choice_row(option_c_en="=A1")), "column option_c_en: holds a formula"),
        (lambda: workbook(row(), change=lambda book: book.copy_worksheet(book.active)), "Several sheets"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_changes_nothing_and_says_why(pack, data, reason):
    with pytest.raises(AioqError) as refusal:
        import_spreadsheet(data() if callable(data) else data, pack, "test")
    assert reason in str(refusal.value)
    assert not BankItem.objects.exists()


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr(reading, "MAX_ROWS", 2)
    assert len(items_of(as_csv(row(), row()))) == 2
    with pytest.raises(TooLarge):
        items_of(as_csv(row(), row(), row()))


def test_an_item_too_long_for_a_workbook_is_named_and_leaves_no_keys_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    items = [unsaved(banks.variant("short")), unsaved(banks.variant("long", note="n" * 40_000))]
    with pytest.raises(TooLarge, match="long is too long"):
        export_spreadsheet(items, "xlsx")
    assert not list(tmp_path.iterdir())


@KINDS
def test_the_templates_examples_are_well_formed_but_not_imported(pack, kind):
    assert [item.gate for item in items_of(template(pack, kind))] == ["A", "B"]
    with pytest.raises(AioqError) as refusal:
        import_spreadsheet(template(pack, kind), pack, "test")
    for number in (2, 3):
        assert f"Row {number}, column scenario_en: is the template's example" in str(refusal.value)
    _, example = next(reading.read_rows(template(pack, kind), table := reading.Table()))
    assert not table.ignored
    texts = [name for name in example if name.endswith("_en")]
    assert texts[:3] == ["scenario_en", "question_en", "option_a_en"]


def test_a_file_of_several_batches_is_imported_whole_or_not_at_all(pack, monkeypatch):
    monkeypatch.setattr(transfer, "BATCH", 2)
    monkeypatch.setattr(transfer, "PREVIEW_ROWS", 3)
    rows = [row(f"new-{n}", salt=f"{n:032}") for n in range(5)]
    with pytest.raises(AioqError, match="Row 7, column salt: belongs to new-0"):
        import_spreadsheet(as_csv(*rows, rows[0] | {"id": "copy"}), pack, "test")
    assert not BankItem.objects.exists()

    import_spreadsheet(as_csv(*rows[:3]), pack, "test")
    imported = import_spreadsheet(as_csv(*rows), pack, "test")
    assert imported.counts == {"unchanged": 3, "added": 2}
    assert [(number, change) for number, _, change in imported.rows] == [(5, "added"), (6, "added"), (2, "unchanged")]
    assert BankItem.objects.count() == 5


def test_importing_an_export_changes_only_the_edited_reserve(demo):
    load(banks.pool([banks.variant("spare-1"), banks.variant("spare-2")]))
    pack, salt = Pack.objects.get(), stored("spare-1").salt
    data = export_spreadsheet(pack.items.all(), "csv")
    edited = data.replace(stored("spare-1").scenario["en"].encode(), b"Rewritten")
    rows = import_spreadsheet(edited, pack, "test").rows
    assert [(item.bank_id, change) for _, item, change in rows if change != "unchanged"] == [("spare-1", "updated")]
    assert (stored("spare-1").status, stored("spare-1").salt, stored("spare-2").status) == ("draft", salt, "approved")

    with pytest.raises(AioqError, match="column scenario_en: differs from the published item"):
        import_spreadsheet(data.replace(stored("secret-001").scenario["en"].encode(), b"Rewritten"), pack, "test")
    assert stored("spare-1").scenario == {"en": "Rewritten"}


def test_a_retired_row_does_not_come_back_as_a_draft(pack):
    rows = import_spreadsheet(as_csv(row("old", status="Retired"), row("new")), pack, "test").rows
    assert [change for *_, change in rows] == ["left out", "added"]
    assert [item.bank_id for item in BankItem.objects.all()] == ["new"]
