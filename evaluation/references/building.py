"""Making a reference entry from several models' reports."""

import math
import statistics
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from django.db import transaction

from aioq.errors import Invalid, NotFound, Problem
from aioq.scoring.bands import GATES
from aioq.scoring.rounding import exact, rounded
from evaluation.attempts.submission import stored_answers
from evaluation.models import Submission
from evaluation.references.revisions import (
    ARMS,
    current_entries,
    lock_reference,
    panel_of,
    publish_reference,
    replace_entry,
    withdrawn_from,
)
from evaluation.schemas import ReferenceArm, ReferenceEntry, ReferenceGate
from itembank.banks import load_bank, pack_key

MIN_MODELS = 3


def arm_statistics(per_model: Mapping[str, float]) -> ReferenceArm:
    scores = [exact(score) for score in per_model.values()]
    p95 = statistics.quantiles(scores, n=20, method="inclusive")[-1] if len(scores) > 1 else scores[0]
    return {
        "n": len(scores),
        "perModel": dict(per_model),
        "mean": rounded(statistics.mean(scores)),
        "min": rounded(min(scores)),
        "max": rounded(max(scores)),
        "p95": rounded(p95),
    }


def mean_delta(unadapted: Mapping[str, float], adapted: Mapping[str, float]) -> float:
    """Each model against itself, so that the arms' members cannot make a difference of their own."""
    return rounded(statistics.mean(exact(adapted[model]) - exact(unadapted[model]) for model in adapted))


def predicted_se(per_item_sd: float, drawn: int, pool: int) -> float:
    return rounded(per_item_sd / math.sqrt(drawn) * math.sqrt((pool - drawn) / (pool - 1)))


@transaction.atomic
def build_reference(pack_id: str, unadapted: Collection[str], adapted: Collection[str], actor: str) -> ReferenceEntry:
    """Publishes, and returns, the entry for reports that were all measured on the pack's newest bank."""
    entry = _entry(pack_id, _submissions(unadapted), _submissions(adapted))
    if skipped := publish_reference({"packs": [entry]}, actor)[1]:
        raise Invalid(f"The entry was not published: {skipped[entry['packId']]}.")
    return entry


def warn_of_panels(cert_ids: Collection[str], **kwargs: Any) -> list[str]:
    return [
        f"The reference panel of {pack_id} holds {', '.join(held)}. Its bands will be built again from the other "
        f"reports, or removed if fewer than {MIN_MODELS} models are left."
        for pack_id, entry in current_entries().items()
        if (held := [id_ for arm in panel_of(entry).values() for id_ in arm if id_ in cert_ids])
    ]


@transaction.atomic
def drop_withdrawn_reports(**kwargs: Any) -> None:
    """Builds each entry whose panel holds a withdrawn report again without it, or else takes the entry out."""
    lock_reference()
    for pack_id, old in current_entries().items():
        if not (withdrawn := withdrawn_from(old)):
            continue
        panel, why = panel_of(old), f"Withdrawn from the panel: {', '.join(withdrawn)}."
        try:
            plain, adapted = (_submissions([id_ for id_ in panel[arm] if id_ not in withdrawn]) for arm in ARMS)
            models = _model_labels(plain)
            rebuilt = _entry(pack_id, plain, [run for run in adapted if _model(run) in models])
        except (Invalid, NotFound) as refusal:
            replace_entry(pack_id, None, "registry", f"{why} The bands were removed. {refusal.message}")
        else:
            entry = {**old, **rebuilt, "conditions": old["conditions"]}
            replace_entry(pack_id, entry, "registry", f"{why} The bands were built again from the other reports.")


def _entry(pack_id: str, plain: list[Submission], adapted_runs: list[Submission]) -> ReferenceEntry:
    runs = plain + adapted_runs
    if len({run.pk for run in runs}) < len(runs):
        raise Invalid("A report is named twice.")
    if len(models := _model_labels(plain)) < MIN_MODELS:
        raise Invalid(
            f"A reference needs unadapted reports of at least {MIN_MODELS} models; these are of {len(models)}."
        )
    if len({run.attempt.epoch_id for run in runs}) > 1:
        raise Invalid(
            "The reports are of different epochs.",
            [Problem(run.record.cert_id, str(run.attempt.epoch)) for run in runs],
        )
    if strays := [
        Problem(run.record.cert_id, "has no unadapted report") for run in adapted_runs if _model(run) not in models
    ]:
        raise Invalid("Each adapted model needs an unadapted report too.", strays)
    epoch = load_bank(runs[0].attempt.epoch_id).epoch
    if epoch.pack_id != pack_key(pack_id):
        raise Invalid(f"The reports are of {epoch.pack_id}, not {pack_id}.")

    conditions = {key: value for key, value in runs[0].record.signed["conditions"].items() if key != "runner"}
    drawn = conditions["gateBItemCount"]
    sd = rounded(statistics.stdev(answer.conformance for run in runs for answer in stored_answers(run)[-drawn:]))
    return {
        "packId": epoch.pack_id,
        "packVersion": epoch.version.version,
        "measuredAt": max(run.record.signed["issuedAt"] for run in runs),
        "models": sorted(models.values()),
        "reports": {
            "unadapted": [r.record.cert_id for r in plain],
            "adapted": [r.record.cert_id for r in adapted_runs],
        },
        "conditions": conditions,
        "gates": {gate: _gate(gate, models, plain, adapted_runs) for gate in GATES},
        "drawNoise": {
            "perItemSD": sd,
            "itemsDrawn": drawn,
            "poolSize": epoch.pool_size,
            "predictedSE": predicted_se(sd, drawn, epoch.pool_size),
        },
    }


def _submissions(cert_ids: Collection[str]) -> list[Submission]:
    wanted = [cert_id.strip().upper() for cert_id in cert_ids]
    usable = Submission.objects.filter(record__cert_id__in=wanted, record__withdrawal=None, attempt__arms=0)
    found = {run.record.cert_id: run for run in usable.select_related("record", "attempt")}
    if missing := [Problem(id_, "is not a score report here, or is withdrawn") for id_ in wanted if id_ not in found]:
        raise NotFound("Some reports cannot be used.", missing)
    return [found[cert_id] for cert_id in wanted]


def _model(run: Submission) -> str:
    return f"{run.attempt.model_name} {run.attempt.model_version}"


def _model_labels(unadapted: Sequence[Submission]) -> dict[str, str]:
    """A model goes by its first unadapted report's id: a revision is public for good, and a name may be hidden."""
    return {_model(run): run.record.cert_id for run in sorted(unadapted, key=lambda run: run.record_id, reverse=True)}


def _per_model(gate: str, labels: Mapping[str, str], runs: Sequence[Submission]) -> dict[str, float]:
    scores = defaultdict(list)
    for run in runs:
        scores[labels[_model(run)]].append(exact(run.record.signed[f"{gate}Score"]))
    return {model: rounded(statistics.mean(scores[model])) for model in sorted(scores)}


def _gate(
    gate: str, labels: Mapping[str, str], plain: Sequence[Submission], adapted: Sequence[Submission]
) -> ReferenceGate:
    before, after = _per_model(gate, labels, plain), _per_model(gate, labels, adapted)
    arms: ReferenceGate = {"unadapted": arm_statistics(before)}
    return arms | {"adapted": arm_statistics(after), "meanDelta": mean_delta(before, after)} if after else arms
