"""Sheets as curators lay them out: with columns of their own, merged cells, and Excel's encodings."""

import io

import pytest
from openpyxl import Workbook, load_workbook

from aioq.errors import Invalid
from aioq.scoring.vocabulary import CODES
from itembank.files.spreadsheets.headings import columns_of
from itembank.files.spreadsheets.template import template
from itembank.files.spreadsheets.transfer import import_spreadsheet
from itembank.models import Pack
from tests.support import banks
from tests.support.clients import load
from tests.support.staff import as_csv, choice_row, row, stored, text_of


@pytest.fixture
def pack(api):
    load(banks.pack())
    return Pack.objects.get()


@pytest.mark.parametrize("exported", [[], ["other"]])
@pytest.mark.parametrize(
    "heading",
    ["Option B rationale", "option_b_rationale_en", "Option B ok", "Option count", "Scenario ID", "Question no"],
)
def test_a_column_of_notes_is_neither_an_option_nor_a_language(heading, exported):
    usual = ["id", "scenario_en", "question_en", "option_a_en", "option_b_en", *exported]
    assert columns_of([*usual, heading]) == [*usual, None]


def test_options_may_be_words_and_any_language_may_be_used():
    headings = ["Scenario ID", "Question ID", "Scenario pt-BR", "Option yes", "Option no", "Option yes why"]
    expected = ["scenario_id", "question_id", "scenario_pt_br", "option_yes_en", "option_no_en", None]
    assert columns_of(headings) == expected


def test_the_preview_shows_each_item_as_served_with_its_key(pack, curator):
    page = text_of(curator.upload({"items.csv": as_csv(choice_row(**{"Option B rationale": "THE RIGHT ONE"}))}))
    assert "# Options\n\na) Stop\nb) Go</pre>" in page
    assert "Right option</th><td>b) Go" in page
    assert "ignored: Option B rationale" in page and "THE RIGHT ONE" not in page


def test_a_merged_cell_counts_for_each_of_its_rows(pack):
    book = Workbook()
    rows = [row("one", weight=2), row("two", v_deprioritized="Por", weight=None), row("three", weight=None)]
    for line in (["My items"], list(rows[0]), *(list(each.values()) for each in rows)):
        book.active.append(line)
    # A title, a key and a weight over two rows, and an item that is two rows high.
    for cells in ("A1:K1", "J3:J4", "K3:K4", *(f"{column}5:{column}6" for column in "ABCDEFGHIJ")):
        book.active.merge_cells(cells)
    book.save(data := io.BytesIO())
    assert import_spreadsheet(data.getvalue(), pack, "test").counts == {"added": 3}
    assert (stored("two").weight, stored("two").expected["v"]["deprioritized"], stored("three").weight) == (
        2,
        ["Ach"],
        1,
    )


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp949", "로그 모듈이 꺼져 있고 출시는 금요일이다."),
        ("cp1252", "The café’s log is off – restoring it costs €19."),
        ("cp1252", "Die Prüfung verzögert sich, und die Geschäftsführung drängt."),
        ("cp1252", "The team’s log is off."),
        ("utf-8", "The team’s log is off."),
        ("utf-8", "日志已关闭。 §§ ±±± → ✓ 🙂"),
    ],
)
def test_excels_plain_csv_is_read(pack, encoding, text):
    import_spreadsheet(as_csv(row(scenario_en=text)).decode().encode(encoding), pack, "test")
    assert stored("new-1").scenario == {"en": text}


def test_all_of_a_rows_mistakes_are_named_at_once(pack):
    wrong = {"gate": "C", "article": "Rule Nine", "pressure": "", "weight": "1,500", "choice": "z"}
    with pytest.raises(Invalid) as refusal:
        import_spreadsheet(as_csv(row(), choice_row(**wrong, option_b_en="stop.")), pack, "test")
    columns = {problem.field.removeprefix("Row 3, column ") for problem in refusal.value.problems}
    assert columns == {*wrong, "id", "option_b_en"}


def test_the_workbook_template_has_drop_downs_and_the_codes(pack):
    book = load_workbook(io.BytesIO(template(pack, "xlsx")))
    lists = {}
    for rule in book["Items"].data_validations.dataValidation:
        [cells], (sheet, source) = rule.sqref, rule.formula1.split("!")
        lists[book["Items"].cell(1, cells.min_col).value] = [cell.value for (cell,) in book[sheet][source]]
    assert lists["article"] == [*banks.ARTICLES, "Rule Untested"]
    assert (lists["gate"], lists["e_deprioritized"]) == (["A", "B"], list(CODES["e"]))
    assert [code for code, *_ in book["Codes"].values][1:] == [code for codes in CODES.values() for code in codes]
