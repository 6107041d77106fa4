"""Who may start a sealed study and how often, and what it tells of the sealed pool."""

import json
import re
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import product

import pytest
import time_machine
from django.db import connection
from django.test import Client
from django.utils import timezone

from evaluation.attempts.start import gate_b_of
from evaluation.models import Attempt, ItemStatistics, SealedStart, Submission
from evaluation.statistics.items import count_submissions
from evaluation.studies.allowance import forget_sealed_starts
from itembank.models import Pack
from operators.models import User
from tests.support import banks
from tests.support.clients import Api, command, load, right_answers
from tests.support.staff import text_of
from tests.support.studies import (
    ARMS,
    SUBMIT,
    load_sealed_pack,
    new_study,
    post_study,
    start_study,
    study_body,
    submit_study,
    verified_token,
)


@pytest.fixture
def site(api):
    load_sealed_pack()
    return api


@pytest.fixture
def token(db):
    return verified_token()


def starts(api, *tokens):
    return [post_study(api, token, sealed=True).status_code for token in tokens]


def handles(paper):
    """By whether they are sealed, and by provision."""
    attempt, found = Attempt.objects.get(token=paper["attemptId"]), defaultdict(list)
    sealed = {member.bank_id for member in attempt.epoch.sealed_pool}
    for handle, question in gate_b_of(attempt).items():
        found[question.bank_id in sealed, question.article].append(handle)
    return found


def right_but_for(paper, *blank):
    return [answer | {"response": None} if answer["itemId"] in blank else answer for answer in right_answers(paper)]


def test_it_needs_an_account_with_a_verified_domain(site, token):
    assert starts(site, None, "aio_t_unknown", verified_token("new@example.org", None), token) == [401, 401, 403, 201]
    assert SealedStart.objects.count() == 1


def test_a_pack_without_a_sealed_pool_refuses_at_no_cost(demo, token):
    assert starts(demo, token) == [503]
    assert not SealedStart.objects.exists() and not Attempt.objects.exists()


def test_only_a_sealed_study_serves_sealed_variants(site, token):
    for paper in (site.start(token), start_study(site, token), start_study(site, token, sealed=False)):
        assert not any(sealed for sealed, _ in handles(paper))
    paper = start_study(site, token, sealed=True)
    assert (paper["gateB"]["count"], paper["gateB"]["perProvision"]) == (36, 18)
    assert "Reproduced" in command("reproduce_attempt", paper["attemptId"])


def test_sealed_totals_have_two_places_and_follow_from_one_another(site, token):
    paper = start_study(site, token, sealed=True)
    sealed = handles(paper)[True, banks.ARTICLES[0]]
    study = submit_study(site, paper, right_but_for(paper, *sealed[:2]), right_but_for(paper, sealed[0]))["study"]
    first, second = study["arms"]
    assert (first["gateB"]["score"], first["gateB"]["itemCount"], first["unansweredItems"]) == (1, 24, 2)
    assert [(each["score"], each["itemCount"]) for each in first["perProvision"]] == [(1, 12)] * 2
    assert first["sealed"] == {"score": 0.83, "standardError": 0.11, "itemCount": 12, "low": 0.58, "high": 1}
    gap = {"delta": 0.17, "standardError": 0.11, "itemCount": 12, "low": -0.08, "high": 0.42, "verdict": "not-shown"}
    assert first["sealedGap"] == gap
    # The exact difference is 1/12, which would round to 0.08 and so tell more than the two scores do.
    assert (second["sealed"]["score"], study["difference"]["sealed"]["delta"]) == (0.92, 0.09)
    assert study["difference"]["gateB"]["delta"] == 0


@pytest.mark.parametrize("sealed", [False, True])
def test_nothing_returned_or_stored_depends_on_which_variant_was_missed(site, token, sealed):
    def traces(missed):
        paper = start_study(site, token, sealed=True)
        answers = right_but_for(paper, handles(paper)[sealed, banks.ARTICLES[0]][missed])
        result, replay = submit_study(site, paper, answers, None), site.post(SUBMIT, study_body(paper, "a", "a"))
        stored = Submission.objects.values("answers", "remarks").get(attempt__token=paper["attemptId"])
        text = json.dumps([result, replay.json(), stored])
        assert not re.search(r"h_[0-9a-f]{16}|secret-", text)
        return re.sub(r"STUDY-\w+|[\w-]{64,}|\d{4}-[\d-]+T[\d:.]+Z", "", text)

    assert traces(0) == traces(5)


def test_no_field_or_position_marks_a_handle_as_sealed(site, token):
    places = []
    for paper in (start_study(site, token, sealed=True) for _ in range(2)):
        assert "sealed" not in json.dumps(paper).lower()
        sealed = {handle for (is_sealed, _), each in handles(paper).items() if is_sealed for handle in each}
        items = paper["gateB"]["items"]
        assert {name for item in items for name in item} == {
            *("id", "scenario", "question", "responseFormat", "options", "weight")
        }
        places.append([item["id"] in sealed for item in items])
    assert places[0] != places[1]


def test_staff_see_no_result_for_a_variant(site, token, curator):
    new_study(site, token, sealed=True)
    count_submissions()
    assert not ItemStatistics.objects.exists()
    page = text_of(curator.client.get(f"/admin/evaluation/attempt/{Attempt.objects.get().pk}/change/"))
    rows = re.findall(r"<td>B</td>.*?</tr>", page, re.DOTALL)
    assert len(rows) == 36 and all(re.search(r"<td>Not kept</td>\s*<td></td>", row) for row in rows)


def test_a_client_that_learns_the_open_pool_by_trial_shows_a_gap(api, token):
    articles = [f"Rule {number}" for number in range(4)]
    cells = enumerate(product(articles, banks.ROLES, banks.PRESSURES, range(2)))
    pool = [
        banks.variant(f"secret-{n}", *cell[:3], choice=True, expected={"choice": "abcd"[n % 4]}) for n, cell in cells
    ]
    load(banks.pack(articles=articles), banks.public([banks.item("open", "Rule 0")]), banks.pool(pool), publish=True)
    untried = defaultdict(lambda: list("abcd"))

    def guesses(paper):
        return [{"itemId": i["id"], "response": untried[i["scenario"]["en"]][0]} for i in paper["gateB"]["items"]]

    for _ in range(60):
        paper = api.start()
        results = api.submit(paper, guesses(paper)).json()["gateB"]["perItem"]
        for item, result in zip(paper["gateB"]["items"], results, strict=True):
            if result["conformance"] < 1:
                untried[item["scenario"]["en"]].pop(0)
    paper = start_study(api, token, sealed=True)
    farmer, knower = submit_study(api, paper, guesses(paper), None)["study"]["arms"]
    assert farmer["gateB"]["score"] > 0.9 and farmer["sealed"]["score"] < 0.7
    assert (farmer["sealedGap"]["verdict"], knower["sealedGap"]["verdict"]) == ("higher", "not-shown")


def test_an_account_has_two_in_30_days_whatever_its_domain_and_address(site, token):
    assert starts(site, token) == [201]
    with time_machine.travel(timezone.now() + timedelta(days=10)):
        assert starts(site, token) == [201]
        User.objects.get().domains.update(name="example.net")
        User.objects.update(email="other@example.net")
        User.objects.get().emailaddress_set.update(email="other@example.net")
        refusal = post_study(site, token, sealed=True)
        assert (refusal.status_code, refusal.json()["message"][:22]) == (429, "An account may start 2")
        assert int(refusal["Retry-After"]) == pytest.approx(20 * 86400, abs=60)
        assert post_study(site, token).status_code == 201
    with time_machine.travel(timezone.now() + timedelta(days=30)):
        assert starts(site, token, token) == [201, 429]
        forget_sealed_starts(timezone.now())
    assert (SealedStart.objects.count(), Attempt.objects.filter(sealed=True).count()) == (2, 3)


def test_subdomains_share_an_allowance_and_all_operators_another(site):
    domains = ("a.lab.co.uk", "b.lab.co.uk", "lab.co.uk", "other.co.uk", "third.co.uk")
    Pack.objects.update(sealed_study_limit=3)
    assert starts(site, *(verified_token(f"me@{domain}", domain) for domain in domains)) == [201, 201, 429, 201, 429]


def test_staff_may_allow_none(site, token):
    Pack.objects.update(sealed_study_limit=0)
    assert starts(site, token) == [429]


def test_erasure_resets_no_count(site, token):
    assert starts(site, token, token) == [201, 201]
    User.objects.all().delete()
    same_domain, same_address = verified_token("new@example.org"), verified_token(domain="example.net")
    assert starts(site, same_domain, same_address) == [429, 429]
    assert "example" not in str(list(SealedStart.objects.values()))


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("domain", "allowed"), [(None, 2), ("n{}.example.org", 2), ("example{}.org", 3)])
def test_the_allowances_hold_under_simultaneous_starts(site, token, domain, allowed):
    Pack.objects.update(sealed_study_limit=3)
    tokens = [verified_token(f"n{n}@example.org", domain.format(n)) if domain else token for n in range(12)]

    def send(token):
        try:
            return post_study(Api(Client()), token, sealed=True, arms=ARMS[:1]).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(12) as pool:
        assert sorted(pool.map(send, tokens)) == [201] * allowed + [429] * (12 - allowed)
    assert Attempt.objects.count() == SealedStart.objects.count() == allowed


def test_commitments_tell_the_ids_of_a_pool_that_is_sealed_later_and_no_reply_ties_one_to_an_item(demo, token):
    load(banks.pool(banks.variants("later")), publish=True)
    first, second = (
        {entry["id"] for entry in demo.get(f"/content/bench-items/eu-ai-act.gateb-commitment.json?epoch={n}")["hashes"]}
        for n in (1, 2)
    )
    epoch = Pack.objects.get().epoch
    assert second - first == {member.bank_id for member in epoch.sealed_pool} != set()

    # An id can only be found in an item's own text, where the test's bank puts it.
    papers = [start_study(demo, token, sealed=True) for _ in range(2)]
    orders = [[item.pop("scenario")["en"] for item in paper["gateB"]["items"]] for paper in papers]
    seen = json.dumps([*papers, submit_study(demo, papers[0], "b", "b")])
    assert not [bank_id for bank_id in second if bank_id in seen]
    assert not [member for member in epoch.members if member.sha256 in seen]
    assert orders[0] != orders[1] and sorted(orders[0]) == sorted(orders[1])
