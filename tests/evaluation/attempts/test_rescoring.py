"""Staff score a whole paper again from the operator's file."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from evaluation.attempts import report_builder, submission
from evaluation.models import Attempt
from tests.support.clients import command, right_answers
from tests.support.staff import actions_on, text_of
from tests.support.studies import SUBMIT, load_sealed_pack, start_study, study_body, verified_token


@pytest.fixture
def sent(demo):
    paper = demo.start()
    body = {"attemptId": paper["attemptId"], "answers": right_answers(paper)}
    body["answers"][0]["response"] = "A private remark. Answer: c"
    assert demo.post("/api/eval/submit", body).status_code == 201
    return body


def with_a_guess(sent):
    return [*sent["answers"][:-1], sent["answers"][-1] | {"response": "Answer: a"}]


def upload(staff, document):
    data = document if isinstance(document, bytes) else json.dumps(document).encode()
    path = f"/admin/evaluation/attempt/{Attempt.objects.get().pk}/rescore/"
    return text_of(staff.post(path, {"file": SimpleUploadedFile("submission.json", data)}))


def test_a_moderator_confirms_the_scores_and_sees_nothing_of_a_variant(sent, moderator):
    attempt = Attempt.objects.get()
    assert "rescore/" in moderator.read(f"/admin/evaluation/attempt/{attempt.pk}/change/")
    page = upload(moderator, sent)
    assert "they have the signed hash" in page and "they give the signed scores" in page and "0.8750" in page
    assert not any(secret in page for secret in ("secret-", "Sep", "private remark", attempt.token))
    assert actions_on(str(attempt)) == [(moderator.user.email, "score again")]


def test_only_a_curator_can_score_other_answers(sent, moderator, curator):
    page = upload(moderator, with_a_guess(sent))
    assert "Only a curator" in page and "Scored again" not in page
    page = upload(curator, with_a_guess(sent))
    assert "NOT the answers" in page and "they differ" in page and sent["answers"][-1]["itemId"] in page


def test_a_report_without_a_hash_is_no_way_for_a_moderator_to_try_answers(demo, moderator, curator, monkeypatch):
    def score_as_version_1(attempt, values, score=submission._score):
        report, paper = score(attempt, values)
        del report["answersSha256"], report["margin"]["gateASE"], report["margin"]["gateBSE"]
        return report, paper

    monkeypatch.setattr(submission, "_score", score_as_version_1)
    monkeypatch.setattr(report_builder, "SCORER_VERSION", 1)
    demo.submit(paper := demo.start())
    assert "only a curator" in upload(moderator, right_answers(paper))
    page = upload(curator, right_answers(paper))
    assert "signs no hash" in page and "they give the signed scores" in page and "by scorer 1" in page


def test_a_wrong_file_gets_its_reason(sent, curator):
    for document, reason in [
        (b"\x89PNG\r\n\x1a\n", "not text"),
        ({"scoreReport": {}}, "not a submission"),
        (sent["answers"] * 2, "twice"),
        (sent["answers"][:4], "another run or round"),
    ]:
        assert reason in upload(curator, document)


def test_an_open_attempt_cannot_be_scored(demo, curator):
    assert "nothing to score again" in upload(curator, right_answers(demo.start()))


def test_the_command_fails_unless_the_file_gives_the_report(sent, tmp_path):
    cert_id, file = Attempt.objects.get().submission.record.cert_id, tmp_path / "submission.json"
    file.write_text(json.dumps(sent))
    assert "they give the signed scores" in command("rescore_report", cert_id.lower(), file)
    file.write_text(json.dumps(sent).replace("private remark", "remark"))
    with pytest.raises(CommandError, match=r"NOT the answers.*give the signed scores"):
        command("rescore_report", cert_id, file)


def test_a_study_is_scored_again_in_totals_and_only_from_its_own_answers(api, curator, monkeypatch):
    load_sealed_pack()
    paper = start_study(api, verified_token(), sealed=True)
    body = study_body(paper, "b", None)
    assert api.post(SUBMIT, body).status_code == 201
    assert "rescore/" in curator.read(f"/admin/evaluation/attempt/{Attempt.objects.get().pk}/change/")
    page = upload(curator, body)
    assert "they give the signed scores" in page and "Difference, Sealed" in page
    assert not any(item["id"] in page for item in paper["gateB"]["items"])
    for document, reason in [
        (study_body(paper, "a", None), "No others are scored"),
        (study_body(paper, "b"), "not this study's submission"),
        ({"arms": [7, 8]}, "not a submission"),
    ]:
        assert reason in (page := upload(curator, document)) and "Scored again" not in page
    monkeypatch.setattr("aioq.scoring.study.SEALED_PLACES", 0)
    assert "they differ" in upload(curator, body)
