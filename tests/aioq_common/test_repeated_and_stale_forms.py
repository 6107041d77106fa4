"""Every admin form sent twice, from a stale page and signed out."""

import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import Group
from django.db import connection
from django.test import Client
from django.utils.text import capfirst

from aioq_common.models import Event
from itembank.models import BankItem, Pack, PackVersion
from itembank.publishing.retirement import retire_items
from operators.models import User
from registry.models import Record
from tests.support import banks
from tests.support.staff import (
    ITEMS,
    PACK,
    RECORDS,
    VARIANTS,
    Staff,
    as_csv,
    hidden_fields,
    page_of,
    row,
    stored,
    text_of,
)

VERSIONS = "/admin/itembank/packversion/"
IMPORT = "/admin/itembank/pack/import/"


@pytest.fixture
def draft(demo, curator):
    curator.confirm(curator.upload({"items.csv": as_csv(row("draft"))}))
    return stored("draft")


def version_page(page):
    return f"{VERSIONS}{PackVersion.objects.latest('pk').pk}/{page}/"


def filled_forms(staff, demo, owner):
    """The address and the values of each form that changes something. Each is opened after the last was sent."""

    def form(path, **changes):
        return path, staff.fill(path, **changes)

    def answer(question, **values):
        question = staff.client.get(question) if isinstance(question, str) else question
        return question.wsgi_request.get_full_path(), hidden_fields(question) | values

    for name in "abc":
        demo.report(name, modelName=name)
    arms = {record.cert_id: "unadapted" for record in Record.objects.all()}
    yield answer(staff.act(RECORDS, "build", Record.objects.all()), **arms)
    yield answer(f"{RECORDS}{Record.objects.first().pk}/withdraw/", reason="Wrong.")
    yield answer(staff.upload({"items.csv": as_csv(row("new-1"), row("new-2"), row("new-3"))}))
    yield form(f"{ITEMS}add/?copy=open-1")
    yield form(page_of("new-1"), question_en="And then?")
    yield answer(page_of("new-1", "approve"))
    yield answer(staff.act(VARIANTS, "approve", [stored("new-2")]))
    yield answer(page_of("new-2", "delete"))
    yield answer(staff.act(VARIANTS, "delete_selected", [stored("new-3")]))
    yield answer(page_of("secret-000", "retire"), reason="Leaked.")
    yield answer(staff.act(VARIANTS, "retire", [stored("secret-001")]), reason="Leaked.")
    yield answer(version_page("gate-a"), items=[stored("open-0").pk])
    yield form(f"{PACK}/change/", weight_v=2)
    yield answer(f"{PACK}/publish/", acknowledged="on")
    yield answer(version_page("copy"), version="9.0")
    yield form(version_page("change"), **{"provisions-2-DELETE": "on"})
    yield answer(version_page("delete"))
    yield form("/admin/itembank/pack/add/", id="another")
    yield answer("/admin/itembank/pack/another/delete/")
    yield form(f"/admin/operators/user/{owner.pk}/change/", is_staff="on")


def test_a_form_sent_twice_is_carried_out_once_and_says_so(demo, superuser, owner):
    for path, values in filled_forms(superuser, demo, owner):
        first, events = superuser.post(path, values), Event.objects.count()
        assert first.status_code == 302, path
        said = str(list(superuser.client.get("/admin/").context["messages"])[-1])
        second = superuser.post(path, values)
        assert (second.status_code, second.get("Location"), Event.objects.count()) == (302, first.url, events), path
        assert capfirst(said) in superuser.client.get(second.url).content.decode()


@pytest.mark.django_db(transaction=True)
def test_a_form_sent_twice_at_once_succeeds_both_times(demo, superuser, owner, settings):
    # In the settings, because each thread has its own cache object.
    settings.CACHES = {"default": settings.CACHES["default"] | {"KEY_PREFIX": uuid.uuid4().hex}}
    tabs, together = [Staff(superuser.user), Staff(superuser.user)], threading.Barrier(2, timeout=20)

    def send(tab, path, values):
        try:
            together.wait()
            return tab.post(path, values).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as threads:
        for path, values in filled_forms(superuser, demo, owner):
            assert list(threads.map(send, tabs, [path] * 2, [values] * 2)) == [302, 302], path
    assert Pack.objects.get().epoch.number == 4


def test_a_form_sent_signed_out_says_so_and_changes_nothing(demo, superuser, owner, client):
    for path, values in filled_forms(superuser, demo, owner):
        events = Event.objects.count()
        page = text_of(client.post(path, values))
        assert "no longer signed in" in page
        assert values.get("reason", "") in page
        assert values.get("question_en", "") in page
        assert Event.objects.count() == events
        assert superuser.post(path, values).status_code == 302


def test_a_form_from_an_earlier_session_keeps_what_was_typed(draft, curator):
    values = curator.fill(page_of("draft"), question_en="My words.")
    later = Client(enforce_csrf_checks=True)
    later.force_login(curator.user)
    refusal = later.post(page_of("draft"), values)
    assert (refusal.status_code, "My words." in text_of(refusal)) == (403, True)
    assert stored("draft").question == draft.question


def test_a_stale_save_is_refused_keeps_what_was_typed_and_can_be_sent_again(draft, curator, superuser, owner):
    curator.answer(version_page("copy"), version="9.0")
    for path, theirs, name in [
        (page_of("draft"), {"v_prevailed": ["Sdt"]}, "question_en"),
        (f"{PACK}/change/", {"pool_size": 17}, "management_guide"),
        (version_page("change"), {"provisions-0-summary": "Their summary."}, "attribution"),
    ]:
        mine = superuser.fill(path, **{name: "My words."})
        assert curator.save(path, **theirs).status_code == 302
        now = curator.fill(path)
        refused = superuser.post(path, mine)
        assert "changed after you opened" in text_of(refused)
        assert "My words.</textarea>" in text_of(refused)
        [value] = theirs.values()
        assert str(value).strip("[']") in dict(refused.context["stored_differences"]).values()
        assert curator.fill(path)["_seen"] == now["_seen"]
        assert superuser.post(path, mine | {"_seen": hidden_fields(refused)["_seen"]}).status_code == 302
        assert curator.fill(path)[name] == "My words."


def test_a_stale_page_does_not_give_back_a_role(superuser, owner):
    path = f"/admin/operators/user/{owner.pk}/change/"
    superuser.save(path, is_staff="on", groups=[Group.objects.get(name="Curators").pk])
    stale = superuser.fill(path)
    superuser.save(path, groups=[])
    assert "changed after you opened" in text_of(superuser.post(path, stale))
    assert not User.objects.get(pk=owner.pk).groups.exists()


def test_a_change_that_a_form_cannot_overwrite_does_not_make_it_stale(demo, curator):
    values = curator.fill(f"{PACK}/change/", pool_size=17)
    retire_items(["secret-000"], "Leaked.", "test")
    assert curator.post(f"{PACK}/change/", values).status_code == 302


def test_what_was_typed_outlives_its_item(draft, curator):
    path = page_of("draft")
    values = curator.fill(path, question_en="My words.")
    curator.answer(page_of("draft", "delete"))
    page = text_of(curator.post(path, values))
    assert "no longer exists" in page
    assert "My words." in page


def test_no_action_takes_an_item_that_changed_after_it_was_shown(draft, curator, superuser):
    questions = [
        (page_of("draft", "approve"), curator.client.get(page_of("draft"))),
        (VARIANTS, curator.act(VARIANTS, "approve", [draft])),
        (VARIANTS, curator.act(VARIANTS, "delete_selected", [draft])),
        (page_of("draft", "delete"), curator.client.get(page_of("draft", "delete"))),
        (IMPORT, curator.upload({"items.csv": as_csv(row("draft", question_en="From the sheet?"))})),
    ]
    superuser.save(page_of("draft"), v_prevailed=["Sdt"])
    refusals = [curator.post(path, hidden_fields(question)) for path, question in questions]
    assert [refusal.status_code for refusal in refusals] == [400] * 5
    assert (stored("draft").status, stored("draft").expected["v"]["prevailed"]) == ("draft", ["Sdt"])
    assert "<td>Sdt (" in text_of(refusals[0])
    curator.confirm(refusals[0])
    assert stored("draft").status == "approved"


def test_an_import_survives_a_second_preview_and_edits_to_other_items(draft, curator):
    preview, _ = (curator.upload({"items.csv": as_csv(row("new-1"))}) for _ in range(2))
    curator.save(page_of("draft"), question_en="And then?")
    assert curator.confirm(preview).status_code == 302


def test_a_stale_gate_a_set_is_refused(demo, curator):
    question = curator.client.get(version_page("gate-a"))
    curator.answer(version_page("gate-a"), items=[stored("open-0").pk])
    assert "The stored set is: open-0." in text_of(curator.confirm(question, items=[stored("open-1").pk]))


def test_retiring_asks_again_if_it_would_now_stop_attempts(demo, curator):
    ids = list(BankItem.objects.filter(gate="B", article=banks.ARTICLES[0]).values_list("bank_id", flat=True))
    question = curator.client.get(page_of(ids[0], "retire"))
    retire_items(ids[3:], "Leaked.", "test")
    page = text_of(curator.confirm(question, reason="My words."))
    assert "fewer than 3 variants" in page
    assert "My words." in page
    assert stored(ids[0]).status == "active"
