"""Correcting a variant, and choosing what takes a retired one's place."""

import pytest
from django.core.management import CommandError

from itembank.files.exporting import export_bank
from itembank.models import Epoch, Pack, Variant
from itembank.publishing.epochs import plan_publication
from tests.support import banks
from tests.support.clients import command, load
from tests.support.staff import VARIANTS, page_of, stored, text_of

SCENARIO = "A ferry's captain is told to sail with a broken radar."


def write_correction(curator, bank_id):
    assert f"copy={bank_id}&replace=yes" in curator.read(page_of(bank_id, "replace"))
    values = curator.fill(path := f"{VARIANTS}add/?copy={bank_id}&replace=yes", id="fixed", scenario_en=SCENARIO)
    return curator.post(path, values | {"scenario_ko": ""}).url


def test_a_correction_is_served_though_the_reserve_has_older_variants(demo, curator):
    load(banks.pool(banks.variants("spare")))
    outcome = write_correction(curator, "secret-001")
    assert "takes the place of" in (page := curator.read(outcome)) and SCENARIO in page
    assert (stored("fixed").status, Epoch.objects.count()) == ("draft", 1)
    question = curator.client.get(outcome)
    for _ in range(2):
        assert curator.confirm(question, reason="Wrong key.").status_code == 302
    assert "fixed" in Pack.objects.get().epoch.pool_ids()
    assert (stored("secret-001").status, Epoch.objects.count()) == ("retired", 2)
    assert not Variant.objects.filter(bank_id__startswith="spare", status="active")


def test_a_correction_that_changed_after_its_outcome_was_shown_is_not_served(demo, curator):
    question = curator.client.get(write_correction(curator, "secret-001"))
    Variant.objects.filter(bank_id="fixed").update(weight=5)
    assert "changed while the page was open" in text_of(curator.confirm(question, reason="Wrong key."))
    assert (stored("fixed").status, stored("secret-001").status) == ("draft", "active")


def test_a_correction_of_a_starter_variant_blocks_no_publication(starter, curator):
    outcome = write_correction(curator, Variant.objects.earliest("pk").bank_id)
    assert "stays the public starter pool" in curator.read(outcome)
    curator.answer(outcome, reason="Wrong key.")
    plan = plan_publication(pack := Pack.objects.get())
    assert (plan.blockers, plan.changes, pack.epoch.pool_visibility) == ([], [], "public")
    assert stored("fixed") in plan.pool
    assert b'"aioqPlacement": "starter"' in export_bank(pack.pk, "test")["eu-ai-act.gateb.json"].split(b'"fixed"')[1]


def test_approving_a_lone_variant_beside_the_starter_pool_warns(starter, curator):
    write_correction(curator, Variant.objects.earliest("pk").bank_id)
    page = curator.read(curator.answer(page_of("fixed", "approve")).url)
    assert "cannot be published until each of these has 3" in page


def test_retirement_names_the_replacement_and_takes_another(demo, curator):
    load(banks.pool([banks.variant("oldest"), banks.variant("chosen"), banks.variant("elsewhere", "Rule Two")]))
    page = curator.read(path := page_of("secret-000", "retire"))
    assert page.index('value="oldest"') < page.index('value="chosen"') and "elsewhere" not in page
    done = curator.answer(path, reason="Leaked.", **{f"for_{stored('secret-000').pk}": "chosen"})
    assert "chosen replaces secret-000." in curator.read(done.url)
    assert (stored("chosen").status, stored("oldest").status) == ("active", "approved")
    assert "Nothing replaces" not in curator.read(page_of("secret-001", "retire"))
    command("retire_items", "oldest")
    assert "Nothing replaces secret-001." in curator.read(page_of("secret-001", "retire"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["secret-000", "--replacement=elsewhere"], "no approved variant of Rule One"),
        (["secret-000", "--replacement=secret-001"], "no approved variant of Rule One"),
        (["secret-000", "--replacement=hidden"], "may join the pool of secret-000"),
        (["secret-000", "secret-001", "--replacement=spare", "--replacement=spare"], "one place only"),
        (["secret-000", "secret-001", "--replacement=spare"], "once for each id"),
        (["elsewhere", "--replacement=spare"], "in no pool"),
    ],
)
def test_a_replacement_that_cannot_take_the_place_retires_nothing(demo, arguments, message):
    hidden = banks.variant("hidden", aioqPlacement="sealed")
    load(banks.pool([banks.variant("spare"), banks.variant("elsewhere", "Rule Two"), hidden]))
    with pytest.raises(CommandError, match=message):
        command("retire_items", *arguments)
    assert not Variant.objects.filter(status="retired")


def test_a_pool_of_fewer_than_six_rotates_one_variant_a_week(api):
    load(banks.pack(aioqSettings={"pool_size": 3}), banks.public(), banks.pool(banks.variants()[:5]), publish=True)
    Variant.objects.filter(status="active").update(exposure_count=200)
    assert "replaced 1;" in command("rotate_pools")
    assert "replaced 0;" in command("rotate_pools")
