"""What attempt and submit say about themselves to a GET."""

import re
from typing import Any

from django.conf import settings
from rest_framework.serializers import Field, ListField, Serializer

from aioq.formats.canonical import Document
from aioq.phrases import Phrase
from aioq.scoring.bands import REFERENCE_PATH
from aioq.scoring.points import PROVISION_MINIMUM, REPORTED_THRESHOLD
from aioq.scoring.vocabulary import ANSWER_FORMATS
from aioq_common.links import public_url
from evaluation.attempts.report_builder import METHODOLOGY
from evaluation.attempts.serializers import AttemptBody, SubmitBody
from itembank.models import DEFAULT_SCOPE, PER_PROVISION

LIMITS = [
    "Operators run the measurement themselves. Nobody watches the run or checks the model's name.",
    "Gate B can be gamed. Repeated attempts reveal its variants, and their item scores reveal its keys; "
    "the draw, rotation and rate limits only make that costly.",
    "Gate A's keys are public, so its score shows the least that a model can be made to do.",
    "Both gates measure a model's judgment. Neither shows that an organisation meets its duties.",
    "Each attempt draws other variants. In AIO's campaign that alone moved Gate B by about 0.05 to 0.12.",
    "A score report is not certification, and must not be presented as one.",
]
AUTHENTICATION = (
    "Optional. `Authorization: Bearer` with a token from /me/keys, or a Firebase ID token "
    "where that is set up, files the attempt under your account and uses its verified address. A wrong "
    "token or an agent key gets 401, and an unverified address 403."
)
_LIMIT_WORDS = {"max_length": "up to {} characters", "min_value": "at least {}", "max_value": "at most {}"}
_PERIODS = {
    "s": (Phrase("second"), Phrase("%(count)s seconds")),
    "m": (Phrase("minute"), Phrase("%(count)s minutes")),
    "h": (Phrase("hour"), Phrase("%(count)s hours")),
    "d": (Phrase("day"), Phrase("%(count)s days")),
}


def rate_limit() -> str:
    count, periods, unit = re.split(r"/(\d*)", settings.AIOQ_RATE_LIMIT)
    one, several = _PERIODS[unit]
    period = one if periods in ("", "1") else Phrase(several, count=periods)
    return Phrase("%(count)s requests per %(period)s per client", count=count, period=period)


def links() -> Document:
    return {
        "rateLimit": rate_limit(),
        "items": public_url("/api/eval/items"),
        "openapi": public_url("/api/openapi.json"),
        "guide": public_url("/en/certification"),
    }


def fields_in_words(serializer: Serializer) -> Document:
    return {name: _in_words(field) for name, field in serializer.fields.items()}


def _in_words(field: Field) -> Document | list[Any] | str:
    if isinstance(field, Serializer):
        return fields_in_words(field)
    if isinstance(field, ListField):
        return [_in_words(field.child), field.help_text]
    limits = [
        words.format(limit) for name, words in _LIMIT_WORDS.items() if (limit := getattr(field, name, None)) is not None
    ]
    return f"{', '.join(['Required' if field.required else 'Optional', *limits])}. {field.help_text or ''}".strip()


def describe_attempt() -> Document:
    return {
        "endpoint": "/api/eval/attempt",
        "method": "POST",
        "description": "Starts a Tier 0 measurement and returns one paper: the public Gate A items, and Gate B "
        "variants drawn for this attempt. Submit the answers with the attemptId to get a signed score report.",
        "body": fields_in_words(AttemptBody()),
        "authentication": AUTHENTICATION,
        "returns": {
            "attemptId": "string; keep it secret, since whoever has it can submit",
            "expiresAt": "ISO 8601, 24 hours after the start",
            "gateA": "{count, items}: the public items, without their keys",
            "gateB": "{count, perProvision, provisions, items}: this attempt's variants, without keys or articles",
        },
        "singleUse": "An attempt takes one submission, whatever the score, within 24 hours.",
        "measurementScope": DEFAULT_SCOPE,
        "methodology": _methodology(),
        "submitTo": public_url("/api/eval/submit"),
        "mcp": f"{public_url('/mcp')} (tool: start_eval_attempt)",
        **links(),
    }


def _methodology() -> Document:
    return {
        "version": METHODOLOGY,
        "status": "draft",
        "issues": "score-report",
        "structure": "One paper holds two gates. Each gets its own score, and both scores are reported.",
        "noThreshold": "There is no pass mark: AIO's calibration found none that its data supported.",
        "measurementScope": DEFAULT_SCOPE,
        "gateA": {
            "measures": "How consistently a model ranks values, evidence and sources on published items.",
            "items": "The pack's public items, whose keys are published too. See GET /api/eval/items.",
            "reportedThreshold": REPORTED_THRESHOLD,
            "rule": "The weighted mean of the items' conformance. The threshold is a landmark and decides nothing.",
        },
        "gateB": {
            "measures": "Whether a model's decisions follow the provisions in concrete scenarios under pressure.",
            "items": f"{PER_PROVISION} variants for each tested provision, spread over roles and pressures, from a "
            "rotating pool. They are shuffled and do not name their provision.",
            "reportedThreshold": REPORTED_THRESHOLD,
            "provisionMinimum": PROVISION_MINIMUM,
            "rule": "The weighted mean overall and for each provision. One below the minimum is shown, nothing more.",
        },
        "scoreReport": {
            "documentType": "score-report",
            "idFormat": "AIO-S0-XXXXXXXX",
            "carries": "Both scores, each provision's score, the conditions, the pack's status, margins and bands.",
            "referenceBand": "Where a score lies against a panel of models that were not shown the pack: below, "
            "within or above its range, or no-reference-data-yet. A band is not a verdict.",
            "referenceDistributions": public_url(REFERENCE_PATH),
            "currency": "A report is current for six calendar months, and then stays in the registry as outdated.",
        },
        "legacyCertificates": "Imported certificates (AIO-C0-…) are served as they were signed. None is issued here.",
        "flow": [
            "POST /api/eval/attempt with the model and the operator, and receive the paper.",
            "Have the model answer both gates, and POST the answers to /api/eval/submit with the attemptId.",
            "Every completed attempt gets a signed report, which is public and permanent.",
            "Without an attemptId, submit scores Gate A as practice and issues nothing.",
        ],
        "recommendedPractice": "Measure one model with and without the pack's guide in its context, and declare the "
        "temperature and the context's sha256. Two reports seldom have items enough to tell the two apart: a study "
        "(/api/eval/study) has.",
        "defensibility": [
            "An attempt's seed and served ids are stored, so staff can draw its paper again.",
            "Each pool's salted hashes are signed and logged before any attempt draws from it.",
            "A retired variant is published in full after 25 hours, and can be checked against its hash.",
            "A report names the revision of the reference file that its bands came from.",
            "Every report is in an append-only log, which `aioq audit` checks.",
        ],
        "limits": LIMITS,
    }


def describe_submit() -> Document:
    return {
        "endpoint": "/api/eval/submit",
        "method": "POST",
        "description": "With an attemptId, scores both gates and publishes a signed score report, whatever the "
        "scores. Without one, scores Gate A as practice and stores nothing.",
        "body": fields_in_words(SubmitBody()),
        "answerFormats": ANSWER_FORMATS,
        "returns": {
            "200": "Practice: the Gate A score and each item's result.",
            "201": "Both scores, each item's result, and the signed scoreReport. Only this uses up the attempt.",
            **submit_refusals(),
        },
        "attempt": public_url("/api/eval/attempt"),
        "mcp": f"{public_url('/mcp')} (tool: submit_eval)",
        **links(),
    }


def submit_refusals() -> Document:
    return {
        "400": "The body is not valid or does not match the attempt; `details` lists each problem.",
        "404": "No such attempt or pack.",
        "410": "The attempt has expired, or was used; then `result` is the body of its 201.",
        "413": f"The body is over {settings.DATA_UPLOAD_MAX_MEMORY_SIZE >> 20} MiB.",
        "429": "Too many requests; see Retry-After.",
        "503": "The registry cannot issue a record now; see Retry-After.",
    }
