"""Checking that the replies in a run folder gave its signed reports."""

import re
from collections.abc import Iterator
from pathlib import Path

from aioq.client import Registry
from aioq.errors import Invalid
from aioq.formats.answers import answers_sha256, responses_in
from aioq.formats.canonical import Document, jcs_sha256, sha256_hex
from aioq.formats.jsonfile import well_formed
from aioq.runner.folder import CONTEXT, PAPER, REPLIES, REPORT, RESULT, SUBMISSION, TEMPLATE, Folder, PaperFolder
from aioq.runner.receipt import differences
from aioq.runner.registry_client import within_limit
from aioq.scoring.bands import GATES
from aioq.scoring.points import SCORER_VERSION, Key, sample_of, score_answer
from aioq.scoring.statistics import standard_error, weighted_mean
from aioq.verification.answer_keys import gate_a_items, item_text, public_variants
from aioq.verification.checks import Keys
from aioq.verification.contents import contents_of
from aioq.verification.verdict import Verdict
from aioq.verification.verifier import verify

_PAPER_NAME = re.compile("([1-9][0-9]*)-(unadapted|adapted)")


def verify_run(path: Path, keys: Keys | None, registry: Registry | None) -> dict[str, Verdict]:
    """A verdict for each report, by its folder's name. `path` is a run's folder, or that of one of its papers."""
    folders = [folder for folder in _paper_folders(path.resolve()) if _has_report(folder)]
    if not folders:
        raise Invalid(
            f"{path} holds no signed report. Give the folder that aioq measure wrote. "
            "Practice has no report, and an unfinished run needs --resume first."
        )
    return {folder.path.name: _verify_paper(folder, keys, registry) for folder in folders}


def _paper_folders(path: Path) -> list[PaperFolder]:
    names = ((each, _PAPER_NAME.fullmatch(each.name)) for each in (path, *path.glob("*")))
    folders = [PaperFolder(each.parent, int(name[1]), name[2]) for each, name in names if name]
    return sorted(folders, key=lambda folder: (folder.number, folder.arm == "adapted"))


def _has_report(folder: Folder) -> bool:
    if folder.has(REPORT) or not folder.has(RESULT):
        return folder.has(REPORT)
    with well_formed(str(folder.path / RESULT)):
        return folder.read(RESULT).get("scored") != "gateA"


def _verify_paper(folder: PaperFolder, keys: Keys | None, registry: Registry | None) -> Verdict:
    result, paper, submission = map(folder.read, (RESULT, PAPER, SUBMISSION))
    verdict = verify(contents_of(result), keys, registry)
    if not (verdict.holds and (report := verdict.signed)):
        return verdict
    with verdict.checking("answers"):
        _check_hash(verdict, report, paper, submission)
    with verdict.checking("replies"):
        _check_replies(verdict, folder, submission)
    with verdict.checking("run"):
        if differing := [*differences(report, result, paper, submission), *_altered_files(folder, result)]:
            raise Invalid(f"The folder and the report differ in: {', '.join(differing)}.")
        verdict.passed("run", "The folder's paper, names and conditions are the report's.")
    if report["scorerVersion"] != SCORER_VERSION:
        scorers = f"scorer {report['scorerVersion']}, and this aioq has scorer {SCORER_VERSION}"
        verdict.skipped("scores", f"They cannot be computed again: the report is by {scorers}.")
    elif registry is None:
        verdict.skipped("scores", "Scoring again needs the keys that the registry publishes. Give --server.")
    else:
        with verdict.checking("scores"):
            _check_scores(verdict, registry, result, paper, responses_in(submission))
    return verdict


def _check_hash(verdict: Verdict, report: Document, paper: Document, submission: Document) -> None:
    if "answersSha256" not in report:
        verdict.skipped("answers", "A report by scorer 1 signs no hash of its answers, so nothing ties these to it.")
        return
    served = [item["id"] for gate in GATES for item in paper[gate]["items"]]
    if answers_sha256(responses_in(submission), served) != report["answersSha256"]:
        raise Invalid(f"The answers in {SUBMISSION} are not those that the report was issued for.")
    verdict.passed("answers", f"The answers in {SUBMISSION} have the signed hash.")


def _check_replies(verdict: Verdict, folder: PaperFolder, submission: Document) -> None:
    if not folder.has(REPLIES):
        verdict.skipped("replies", f"The folder has no {REPLIES}.")
        return
    conditions, responses = submission["conditions"], responses_in(submission)
    # Version 0.1 declared no prompt, and submitted each reply as it had saved it.
    replies = folder.replies(conditions["maxTokens"], as_saved="promptSha256" not in conditions)
    texts = within_limit({item_id: replies[item_id].text for item_id in responses if item_id in replies})
    if differing := [item_id for item_id, response in responses.items() if texts.get(item_id) != response]:
        raise Invalid(f"{REPLIES} does not have the reply that was submitted for {_listed(differing)}.")
    verdict.passed("replies", f"The {len(responses)} submitted answers are the replies in {REPLIES}.")


def _altered_files(folder: PaperFolder, result: Document) -> Iterator[str]:
    report, run = result["scoreReport"], Folder(folder.path.parent)
    declared = report["conditions"]["runner"]
    if folder.has(REPORT) and folder.read(REPORT) != report:
        yield REPORT
    if (sha256 := declared.get("promptSha256")) and run.has(TEMPLATE) and jcs_sha256(run.read(TEMPLATE)) != sha256:
        yield TEMPLATE
    context = run.path / CONTEXT
    if (
        (sha256 := declared["adaptationContextSha256"])
        and context.exists()
        and sha256_hex(context.read_bytes()) != sha256
    ):
        yield CONTEXT


def _check_scores(verdict: Verdict, registry: Registry, result: Document, paper: Document, responses: Document) -> None:
    report, counts = result["scoreReport"], []
    gate_a = {item["id"]: item for item in gate_a_items(registry, report)}
    variants = {item_text(variant): variant for variant in public_variants(registry, report)}
    if [(item["id"], item_text(item)) for item in paper["gateA"]["items"]] != [
        (item_id, item_text(item)) for item_id, item in gate_a.items()
    ]:
        raise Invalid(f"The Gate A in {PAPER} is not the published one.")
    gate_b = {item["id"]: found for item in paper["gateB"]["items"] if (found := variants.get(item_text(item)))}
    for gate, items in zip(GATES, (gate_a, gate_b), strict=True):
        keys = {item_id: Key.from_item(item) for item_id, item in items.items()}
        weights = report["conditions"]["layerWeights"]
        scored = {item_id: score_answer(key, responses.get(item_id), weights) for item_id, key in keys.items()}
        given = {entry["itemId"]: entry["conformance"] for entry in result[gate]["perItem"]}
        if differing := [item_id for item_id, found in scored.items() if found.conformance != given[item_id]]:
            raise Invalid(f"Scored again, the answer to {_listed(differing)} gets another score than in {RESULT}.")
        total = report["conditions"][f"{gate}ItemCount"]
        if len(scored) == total:
            sample = sample_of(zip(keys.values(), scored.values(), strict=True))
            found = weighted_mean(sample), standard_error(sample)
            if found != (report[f"{gate}Score"], report["margin"][f"{gate}SE"]):
                raise Invalid(f"Scored again, Gate {gate[-1]} is {found[0]}, with a standard error of {found[1]}.")
        counts.append(f"{len(scored)} of {total} on Gate {gate[-1]}")
    verdict.passed("scores", f"Answers whose keys are public score the same again: {' and '.join(counts)}.")


def _listed(item_ids: list[str]) -> str:
    return item_ids[0] + (f" and {len(item_ids) - 1} more" if len(item_ids) > 1 else "")
