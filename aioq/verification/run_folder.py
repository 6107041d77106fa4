"""Checking that the replies in a run folder gave its signed reports, or its study."""

import re
from collections.abc import Iterator
from pathlib import Path

from aioq.client import Registry
from aioq.errors import Invalid
from aioq.formats import records
from aioq.formats.answers import answers_sha256, responses_in
from aioq.formats.canonical import Document, jcs_sha256, sha256_hex
from aioq.formats.jsonfile import well_formed
from aioq.runner.folder import (
    CONTEXT,
    PAPER,
    REPLIES,
    REPORT,
    RESULT,
    RUN,
    STUDY,
    SUBMISSION,
    TEMPLATE,
    Folder,
    PaperFolder,
    RunFolder,
    items_of,
)
from aioq.runner.receipt import differences, scored_items, sent_arms
from aioq.runner.registry_client import arms_within_limit
from aioq.scoring.bands import GATES
from aioq.scoring.points import SCORER_VERSION, Key, sample_of, score_answer
from aioq.scoring.statistics import standard_error, weighted_mean
from aioq.scoring.study import Arm, StudyPaper, study_figures
from aioq.verification.answer_keys import gate_a_items, item_text, public_variants
from aioq.verification.checks import Keys
from aioq.verification.contents import contents_of
from aioq.verification.verdict import Verdict
from aioq.verification.verifier import verify

_PAPER_NAME = re.compile("([1-9][0-9]*)-(unadapted|adapted|study)")


def verify_run(path: Path, keys: Keys | None, registry: Registry | None) -> dict[str, Verdict]:
    """A verdict for each record, by its folder's name. `path` is a run's folder, or that of one of its papers."""
    folders = [folder for folder in _paper_folders(path.resolve()) if _has_record(folder)]
    if not folders:
        raise Invalid(
            f"{path} holds no signed report or study. Give the folder that aioq measure or aioq study wrote. "
            "Practice and private studies are not signed, and an unfinished run needs --resume first."
        )
    return {folder.path.name: _verify_paper(folder, keys, registry) for folder in folders}


def _paper_folders(path: Path) -> list[PaperFolder]:
    folders = []
    for each in (path, *path.glob("*")):
        if name := _PAPER_NAME.fullmatch(each.name):
            arms = RunFolder(each.parent).settings().arms if name[2] == "study" else ()
            folders.append(PaperFolder(each.parent, int(name[1]), name[2], arms))
    return sorted(folders, key=lambda folder: (folder.number, folder.name == "adapted"))


def _has_record(folder: Folder) -> bool:
    if folder.has(REPORT) or not folder.has(RESULT):
        return folder.has(REPORT) or folder.has(STUDY)
    with well_formed(str(folder.path / RESULT)):
        result = folder.read(RESULT)
        return result.get("scored") != "gateA" and "bankSha256" not in result.get("study", ())


def _verify_paper(folder: PaperFolder, keys: Keys | None, registry: Registry | None) -> Verdict:
    result, paper, submission = map(folder.read, (RESULT, PAPER, SUBMISSION))
    verdict = verify(contents_of(result), keys, registry)
    if not (verdict.holds and (record := verdict.signed)):
        return verdict
    kind = "study" if "arms" in record else "report"
    with verdict.checking("answers"):
        _check_hash(verdict, record, kind, paper, submission)
    with verdict.checking("replies"):
        _check_replies(verdict, folder, submission)
    with verdict.checking("run"):
        if differing := [*differences(record, result, paper, submission), *_altered_files(folder, result)]:
            raise Invalid(f"The folder and the {kind} differ in: {', '.join(dict.fromkeys(differing))}.")
        verdict.passed("run", f"The folder's paper, names and conditions are the {kind}'s.")
    if record["scorerVersion"] != SCORER_VERSION:
        scorers = f"scorer {record['scorerVersion']}, and this aioq has scorer {SCORER_VERSION}"
        verdict.skipped("scores", f"They cannot be computed again: the {kind} is by {scorers}.")
    elif registry is None:
        verdict.skipped("scores", "Scoring again needs the keys that the registry publishes. Give --server.")
    else:
        with verdict.checking("scores"):
            _check_scores(verdict, _public_items(registry, record, paper), result, paper, submission)
    return verdict


def _check_hash(verdict: Verdict, record: Document, kind: str, paper: Document, submission: Document) -> None:
    if "answersSha256" not in records.model_of(record):
        verdict.skipped("answers", "A report by scorer 1 signs no hash of its answers, so nothing ties these to it.")
        return
    served = [item["id"] for item in items_of(paper)]
    found = [answers_sha256(responses_in(arm), served) for arm in sent_arms(submission)]
    if found != [arm["answersSha256"] for arm in records.models_of(record)]:
        raise Invalid(f"The answers in {SUBMISSION} are not those that the {kind} was issued for.")
    verdict.passed("answers", f"The answers in {SUBMISSION} have the signed hash.")


def _check_replies(verdict: Verdict, folder: PaperFolder, submission: Document) -> None:
    if not any(arm.has(REPLIES) for arm in folder.arms):
        verdict.skipped("replies", f"The folder has no {REPLIES}.")
        return
    submitted, saved = list(map(responses_in, sent_arms(submission))), []
    for arm, sent, responses in zip(folder.arms, sent_arms(submission), submitted, strict=True):
        # Version 0.1 declared no prompt, and submitted each reply as it had saved it.
        replies = arm.replies(sent["conditions"]["maxTokens"], as_saved="promptSha256" not in sent["conditions"])
        saved.append({item_id: replies[item_id].text for item_id in responses if item_id in replies})
    for arm, texts, responses in zip(folder.arms, arms_within_limit(saved), submitted, strict=True):
        if differing := [item_id for item_id, response in responses.items() if texts.get(item_id) != response]:
            file = (arm.path / REPLIES).relative_to(folder.path)
            raise Invalid(f"{file} does not have the reply that was submitted for {_listed(differing)}.")
    verdict.passed("replies", f"The {sum(map(len, submitted))} submitted answers are the replies in {REPLIES}.")


def _altered_files(folder: PaperFolder, result: Document) -> Iterator[str]:
    file, record = (STUDY, result["study"]) if "study" in result else (REPORT, result["scoreReport"])
    if folder.has(file) and folder.read(file) != record:
        yield file
    run, last = RunFolder(folder.path.parent), records.model_of(record)
    if run.has(RUN):
        # `aioq show` takes the names from there.
        settings = run.settings()
        named = zip((settings.model_of(arm.arm) for arm in folder.arms), records.models_of(record), strict=False)
        if settings.pack != record["packId"] or any(not mine.items() <= signed.items() for mine, signed in named):
            yield RUN
    declared = last.get("runner") or last["conditions"]["runner"]
    if (sha256 := declared.get("promptSha256")) and run.has(TEMPLATE) and jcs_sha256(run.read(TEMPLATE)) != sha256:
        yield TEMPLATE
    sha256 = declared["adaptationContextSha256"]
    if sha256 and run.has(CONTEXT) and sha256_hex((run.path / CONTEXT).read_bytes()) != sha256:
        yield CONTEXT


def _public_items(registry: Registry, record: Document, paper: Document) -> dict[str, dict[str, Document]]:
    """By gate and served id, the paper's items whose keys are public."""
    gate_a = {item["id"]: item for item in gate_a_items(registry, record)}
    variants = {item_text(variant): variant for variant in public_variants(registry, record)}
    if [(item["id"], item_text(item)) for item in paper["gateA"]["items"]] != [
        (item_id, item_text(item)) for item_id, item in gate_a.items()
    ]:
        raise Invalid(f"The Gate A in {PAPER} is not the published one.")
    gate_b = {item["id"]: found for item in paper["gateB"]["items"] if (found := variants.get(item_text(item)))}
    return {"gateA": gate_a, "gateB": gate_b}


def _check_scores(
    verdict: Verdict, public: dict[str, dict[str, Document]], result: Document, paper: Document, submission: Document
) -> None:
    record = result.get("study") or result["scoreReport"]
    weights, study = record["conditions"]["layerWeights"], "arms" in record
    whole = [gate for gate in GATES if len(public[gate]) == len(paper[gate]["items"])]
    if study and ("gateB" not in whole or "sealed" in record["arms"][0]):
        # A study gives only totals for Gate B, and does not say which variants are sealed.
        public, whole = public | {"gateB": {}}, ["gateA"]
    for index, sent in enumerate(sent_arms(submission)):
        responses = responses_in(sent)
        for gate, entries in scored_items(record, result, index).items():
            keys = {item_id: Key.from_item(item) for item_id, item in public[gate].items()}
            scored = {item_id: score_answer(key, responses.get(item_id), weights) for item_id, key in keys.items()}
            given = {entry["itemId"]: entry["conformance"] for entry in entries}
            if differing := [item_id for item_id, found in scored.items() if found.conformance != given[item_id]]:
                raise Invalid(f"Scored again, the answer to {_listed(differing)} gets another score than in {RESULT}.")
            if gate in whole and not study:
                sample = sample_of(zip(keys.values(), scored.values(), strict=True))
                found = weighted_mean(sample), standard_error(sample)
                if found != (record[f"{gate}Score"], record["margin"][f"{gate}SE"]):
                    raise Invalid(f"Scored again, Gate {gate[-1]} is {found[0]}, with a standard error of {found[1]}.")
    if study:
        _check_study_figures(record, {gate: public[gate] for gate in whole}, submission)
    counts = [f"{len(public[gate])} of {len(paper[gate]['items'])} on Gate {gate[-1]}" for gate in GATES]
    verdict.passed("scores", f"Answers whose keys are public score the same again: {' and '.join(counts)}.")


def _check_study_figures(study: Document, gates: dict[str, dict[str, Document]], submission: Document) -> None:
    provisions = [provision["article"] for provision in study["arms"][0]["perProvision"]]
    paper = StudyPaper.of(gates, provisions, study["conditions"]["layerWeights"])
    figures: Document = study_figures(paper, [paper.score(Arm.submitted(sent)) for sent in submission["arms"]])
    pairs = list(zip(figures["arms"], study["arms"], strict=True))
    if "difference" in figures:
        pairs.append((figures["difference"], study["difference"]))
    for part in (*gates, *["perProvision"] * ("gateB" in gates)):
        if any(found[part] != signed[part] for found, signed in pairs):
            raise Invalid(f"Scored again, the answers give other figures for {part} than the study signs.")


def _listed(item_ids: list[str]) -> str:
    return item_ids[0] + (f" and {len(item_ids) - 1} more" if len(item_ids) > 1 else "")
