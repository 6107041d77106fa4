import pytest

from itembank.files.exporting import export_bank
from itembank.models import BlindAnswer, Comment, PackVersion
from tests.support import banks
from tests.support.clients import load
from tests.support.staff import PACK, VARIANTS, as_csv, choice_row, page_of, row, stored, text_of

RECORD = {"v_prevailed": "Sep", "v_deprioritized": "Ach", "e_prevailed": "Gui", "e_deprioritized": "Ane"}
RECORD |= {"s_prevailed": "Gov", "s_deprioritized": "Ind"}


@pytest.fixture(autouse=True)
def _drafts(demo, curator):
    rows = choice_row(rationale_en="Since going is allowed."), row("new-2")
    curator.confirm(curator.upload({"items.csv": as_csv(*rows)}))


def test_a_reviewer_sees_the_key_only_after_answering_and_answers_once(curator, colleague):
    curator.answer(page_of("new-1", "comment"), comment="It is b.")
    question = colleague.client.get(colleague.client.get(f"{PACK}/blind/").url)
    assert "Case new-1" in text_of(question)
    assert not [hint for hint in ("Right option", "Since going", "It is b") if hint in text_of(question)]
    second_tab = colleague.client.get(page_of("new-1", "blind"))
    outcome = colleague.read(colleague.confirm(question, choice="a").url)
    assert all(text in outcome for text in ("The key differs", "b) Go", "Since going", "It is b", "(1 left)"))
    assert "was not kept" in colleague.read(colleague.confirm(second_tab, choice="b").url)
    assert BlindAnswer.objects.get().reading == "a"
    assert list(curator.client.get(VARIANTS, {"review": "disputed"}).context["cl"].result_list) == [stored("new-1")]
    assert "A blind answer differs. Has comments" in curator.read(VARIANTS)


@pytest.mark.parametrize(
    ("changes", "verdict"), [({}, "The key agrees<"), ({"v_deprioritized": "Hed"}, "only in part")]
)
def test_a_record_is_scored_as_a_models_is(colleague, changes, verdict):
    assert verdict in colleague.read(colleague.answer(page_of("new-2", "blind"), **RECORD | changes).url)


def test_the_queue_skips_and_leaves_out_ones_own(curator, colleague):
    assert colleague.client.get(f"{PACK}/blind/", {"after": stored("new-1").pk}).url == page_of("new-2", "blind")
    assert colleague.client.get(f"{PACK}/blind/", {"after": stored("new-2").pk}).url == page_of("new-1", "blind")
    assert curator.client.get(f"{PACK}/blind/").url == f"{PACK}/change/"
    assert "author of new-1" in text_of(curator.client.get(page_of("new-1", "blind"), follow=True))


@pytest.mark.parametrize(("page", "values"), [("blind", {"choice": "b"}), ("comment", {"comment": "Sound."})])
def test_feedback_on_a_text_that_changed_meanwhile_is_refused_and_kept(curator, colleague, page, values):
    question = colleague.client.get(page_of("new-1", page))
    curator.save(page_of("new-1"), option_b_en="Go on")
    again = colleague.confirm(question, **values)
    assert "This changed while the page was open" in text_of(again) and "Go on" in text_of(again)
    assert again.context["form"].cleaned_data == values
    assert not BlindAnswer.objects.exists() and not Comment.objects.exists()


def test_an_edit_outdates_feedback_and_a_note_does_not(curator, colleague):
    colleague.answer(page_of("new-1", "blind"), choice="a")
    colleague.answer(page_of("new-1", "comment"), comment="The key is wrong.")
    curator.save(page_of("new-1"), source="Rule One, first sentence.")
    assert "Outdated" not in curator.read(page_of("new-1"))
    curator.save(page_of("new-1"), choice="a")
    page = curator.read(page_of("new-1", "approve"))
    assert "Outdated" in page and "before the item was changed" in page
    assert not curator.client.get(VARIANTS, {"review": "disputed"}).context["cl"].result_list
    assert "The key agrees" in colleague.read(colleague.answer(page_of("new-1", "blind"), choice="a").url)


def test_a_comment_is_text_is_added_once_and_stays_private(curator, colleague):
    question = colleague.client.get(page_of("secret-000", "comment"))
    for _ in range(2):
        colleague.confirm(question, comment="<b>Too easy</b>")
    assert curator.client.get(page_of("secret-000")).content.count(b"&lt;b&gt;Too easy") == 1
    assert b"Too easy" not in b"".join(export_bank(banks.PACK, "test").values())
    colleague.user.delete()
    assert "A closed account" in curator.read(page_of("secret-000"))


def test_a_draft_is_deleted_with_its_feedback(curator, colleague):
    colleague.answer(page_of("new-1", "blind"), choice="a")
    curator.answer(page_of("new-1", "delete"))
    assert not BlindAnswer.objects.exists()


def test_a_version_cites_its_standard(curator, colleague, client):
    load(banks.pack(sourceNorm={"title": "A law", "language": "en"}))
    page = f"/admin/itembank/packversion/{PackVersion.objects.get().pk}/change/"
    assert "Enter a valid URL" in text_of(curator.save(page, standard_url="javascript:x"))
    stale = colleague.fill(page, standard_title="Another law")
    curator.save(page, standard_url="https://example.org/law")
    assert "Not saved" in text_of(colleague.post(page, stale))
    assert PackVersion.objects.get().standard == {"title": "A law", "language": "en", "url": "https://example.org/law"}
    for shown in (curator.read(f"{PACK}/change/"), text_of(client.get(f"/packs/{banks.PACK}"))):
        assert 'href="https://example.org/law" rel="noreferrer">A law' in shown
