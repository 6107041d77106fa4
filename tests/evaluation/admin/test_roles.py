import re

import pytest
from django.contrib import admin
from django.contrib.auth.models import Group
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from aioq_common.models import Event
from evaluation.models import Attempt
from evaluation.tasks import update_statistics
from itembank.models import BankItem, Variant
from itembank.publishing.retirement import retire_items
from operators.admin.activity import EventAdmin
from registry.models import Record
from tests.support import banks
from tests.support.staff import PACK, RECORDS, VARIANTS, Staff, actions_on, text_of

ATTEMPTS = "/admin/evaluation/attempt/"


@pytest.fixture
def busy(demo):
    """A report, an open attempt, a retired variant and statistics."""
    demo.report("V:Unt<Hum")
    demo.start()
    retire_items(["secret-000"], "secret-000 leaked.", "test")
    update_statistics()
    return demo


def every_address():
    yield "/admin/"
    for model, model_admin in admin.site._registry.items():
        objects = {model.objects.order_by("pk").first(), model.objects.order_by("pk").last()} - {None}
        for url in (url for url in model_admin.get_urls() if url.name):
            names = url.pattern.converters
            for obj in objects if "object_id" in names else [None]:
                arguments = {name: obj.pk if name == "object_id" else "csv" for name in names}
                yield reverse(f"admin:{url.name}", kwargs=arguments)
    yield "/admin/autocomplete/?app_label=itembank&model_name=gateaslot&field_name=item&term=secret"
    yield "/admin/autocomplete/?app_label=evaluation&model_name=itemstatistics&field_name=item"


def test_a_moderator_sees_nothing_of_a_variant_on_any_page(busy, moderator):
    responses = {address: moderator.client.get(address) for address in every_address()}
    assert {response.status_code for response in responses.values()} == {200, 302, 403}
    assert all(r.status_code == 403 for address, r in responses.items() if "itembank" in address)
    seen = "".join(map(text_of, responses.values()))
    secrets = [text for v in Variant.objects.all() for text in (v.bank_id, v.salt, v.scenario["en"])]
    secrets += [*banks.ARTICLES, *Attempt.objects.values_list("seed", flat=True)]
    assert not [secret for secret in secrets if secret in seen]
    # An answer's reading and its score would together give a key away, so only Gate A's three are there.
    assert seen.count("V:Unt<Hum") == 3


def test_no_page_shows_an_attempts_id_or_breaks_the_content_policy(busy, superuser):
    responses = {address: superuser.client.get(address) for address in every_address()}
    assert {response.status_code for response in responses.values()} == {200, 302, 403}
    seen = "".join(response.content.decode() for response in responses.values())
    assert "secret-001" in seen
    assert not [token for token in Attempt.objects.values_list("token", flat=True) if token in seen]
    assert not re.findall(r"<style|<script(?![^>]* src=)|<[^>]* (?:style|on\w+)=", seen)


@pytest.mark.parametrize("probe", ["token__startswith=att_", "served__contains=secret", "seed__gt=8", "email=a"])
def test_a_list_cannot_be_asked_about_a_secret(demo, moderator, probe):
    assert moderator.client.get(f"{ATTEMPTS}?{probe}").status_code == 400


def test_each_role_is_refused_the_others_work(busy, curator, moderator):
    record = Record.objects.get()
    assert curator.post(f"{RECORDS}{record.pk}/withdraw/", {"reason": "No.", "_confirm": ""}).status_code == 403
    assert curator.client.get("/admin/operators/user/").status_code == 403
    assert moderator.post(f"{PACK}/publish/", {"_confirm": ""}).status_code == 403
    assert moderator.act(VARIANTS, "export_csv", BankItem.objects.all()).status_code == 403
    assert "Publish the bands" not in text_of(moderator.act(RECORDS, "build", [record]))


def test_a_curator_settles_a_dispute_from_the_reproduced_paper(busy, curator):
    attempt = Attempt.objects.exclude(submission=None).get()
    for term in (attempt.token, attempt.submission.record.cert_id.lower(), "DEMO-mod", attempt.pk):
        assert list(curator.client.get(ATTEMPTS, {"q": term}).context["cl"].result_list) == [attempt]
    page = curator.read(f"{ATTEMPTS}{attempt.pk}/change/")
    assert re.findall(r"secret-\d+(?=,)", page) == attempt.served.split()
    assert "Reproduced" in page
    assert "The answer does not state a choice" in page
    assert attempt.email not in page


def test_a_moderator_withdraws_and_hides_a_record_but_nobody_edits_it(busy, moderator, superuser):
    record = Record.objects.get()
    page = f"{RECORDS}{record.pk}/"
    assert {superuser.post(f"{page}{view}/").status_code for view in ("change", "delete")} == {403}
    assert "This field is required" in text_of(moderator.answer(f"{page}withdraw/"))
    moderator.answer(f"{page}withdraw/", reason="Personal data.", hide="on")
    assert busy.get(f"/api/certifications/{record}")["withdrawal"]["reason"] == "Personal data."
    assert actions_on(record.cert_id) == [("moderators@example.org", "hide record")]
    assert "demo-model" not in moderator.read(RECORDS) + moderator.read(f"{page}change/")
    assert not moderator.client.get(RECORDS, {"q": "demo"}).context["cl"].result_list


def test_signing_in_goes_through_the_account_pages(client, owner):
    assert client.get("/admin/login/?next=/admin/").url.startswith("/accounts/login/")
    client.post("/admin/login/", {"username": owner.email, "password": "correct horse battery"})
    assert "_auth_user_id" not in client.session
    assert Staff(owner).client.get("/admin/login/").status_code == 403


def test_a_superuser_gives_a_role(superuser, owner):
    page, curators = f"/admin/operators/user/{owner.pk}/change/", Group.objects.get(name="Curators")
    assert "A role needs this too" in text_of(superuser.save(page, groups=[curators.pk]))
    superuser.save(page, is_staff="on", groups=[curators.pk])
    assert "Add pack" in Staff(owner).read("/admin/itembank/pack/")
    event = Event.objects.get(subject=owner.email)
    assert (event.actor, event.detail) == ("root@example.org", "Staff: True; Roles: Curators")


def test_the_overview_says_when_each_task_last_ran(curator, settings):
    assert curator.read("/admin/").count("Not yet") == len(settings.CELERY_BEAT_SCHEDULE)
    update_statistics()
    overview = curator.read("/admin/")
    assert overview.count("Not yet") == len(settings.CELERY_BEAT_SCHEDULE) - 1
    assert "Went through 0 new submissions." in overview


def test_a_long_list_is_paged_without_being_counted(busy, curator, monkeypatch):
    monkeypatch.setattr(EventAdmin, "list_per_page", 2)
    assert "At least 20" in curator.read("/admin/operators/event/")
    last = (Event.objects.count() + 1) // 2
    assert "At least" not in curator.read("/admin/operators/event/", p=last)
    with CaptureQueriesContext(connection) as queries:
        curator.read(RECORDS), curator.read(ATTEMPTS)
    counts = [query["sql"] for query in queries if "COUNT(" in query["sql"]]
    assert len(counts) == 2
    assert all("LIMIT" in sql for sql in counts)


@pytest.mark.parametrize(
    "query",
    ["q=%00", "p=x", "p=99999999999999999999", "o=99", "pack__id__exact=a/%00", "pack__id__exact=%0A", "status=x"],
)
def test_a_mistyped_address_is_no_server_error(demo, curator, query):
    for listing in (RECORDS, ATTEMPTS, VARIANTS):
        assert curator.client.get(f"{listing}?{query}").status_code in (200, 302, 400)


def test_the_overview_links_every_list_and_no_breadcrumb_is_a_dead_end(demo, superuser):
    overview = superuser.read("/admin/")
    for app in superuser.client.get("/admin/").context["app_list"]:
        for model in app["models"]:
            assert f'href="{model["admin_url"]}"' in overview
            assert f'href="{model["admin_url"]}"' in superuser.read(app["app_url"])


def test_an_open_attempt_has_no_report(demo, curator):
    demo.start()
    assert ">None<" not in curator.read(f"{ATTEMPTS}{Attempt.objects.get().pk}/change/")
