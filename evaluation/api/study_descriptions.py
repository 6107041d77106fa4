"""What the two endpoints of a study say about themselves to a GET."""

from aioq.formats.canonical import Document
from aioq.scoring.statistics import COVERAGE, PROVISION_COVERAGE
from aioq.scoring.vocabulary import ANSWER_FORMATS
from aioq_common.links import public_url
from evaluation.api.descriptions import AUTHENTICATION, fields_in_words, links, submit_refusals
from evaluation.attempts.draw import STUDY_PER_PROVISION
from evaluation.studies.allowance import PER_OPERATOR, PERIOD
from evaluation.studies.serializers import StudyBody, StudySubmitBody
from evaluation.studies.start import ATTEMPTS_PER_STUDY


def describe_study() -> Document:
    return {
        "endpoint": "/api/eval/study",
        "method": "POST",
        "description": "Starts a study: one large paper for one or two arms (two models, or one model without and "
        "with a context), which are compared item by item. A study is not a score report, and has no pass or fail.",
        "body": fields_in_words(StudyBody()),
        "authentication": AUTHENTICATION,
        "returns": {
            "attemptId": "string; keep it secret, since whoever has it can submit",
            "expiresAt": "ISO 8601, 24 hours after the start",
            "gateA": "{count, items}: the public items, without their keys",
            "gateB": f"{{count, perProvision, provisions, items}}: up to {STUDY_PER_PROVISION} open variants of each "
            "provision, and any sealed ones, shuffled. Put the same paper to every arm.",
        },
        "cost": f"A start uses {ATTEMPTS_PER_STUDY} of the client's allowance of attempts, or all of a smaller one.",
        "figures": {
            "estimate": "{score, standardError, itemCount, low, high}, for each arm by gate and by provision",
            "difference": "{delta, standardError, itemCount, low, high, verdict}: the second arm less the first",
            "interval": f"{COVERAGE} standard errors to each side ({PROVISION_COVERAGE} for a provision's difference), "
            "and at least 3 / itemCount. It speaks of items like these, not of a model's conduct at large.",
            "verdict": "higher if low > 0, lower if high < 0, and else not-shown, which never means no difference",
        },
        "sealedPool": {
            "purpose": "Nobody gets the result for a single sealed variant, so trying answers cannot teach its key.",
            "needs": "An account with a verified domain (401, 403), and a pack that has a sealed pool (503).",
            "allowance": f"On one pack in {PERIOD.days} days, {PER_OPERATOR} for an account and for a registrable "
            "domain, and for all operators together as many as staff allow, submitted or not (429).",
            "sealedGap": "The open score less the sealed one. higher means a learned pool or harder sealed variants.",
        },
        "submitTo": public_url("/api/eval/study/submit"),
        "mcp": f"{public_url('/mcp')} (tool: start_study)",
        **links(),
    }


def describe_study_submit() -> Document:
    return {
        "endpoint": "/api/eval/study/submit",
        "method": "POST",
        "description": "Scores every arm of a study at once, and publishes the signed study, whatever it shows.",
        "body": fields_in_words(StudySubmitBody()),
        "answerFormats": ANSWER_FORMATS,
        "returns": {
            "201": "The signed study, and each arm's results for the Gate A items. Nothing is returned for any single "
            "Gate B item. Only this uses up the attempt.",
            **submit_refusals(),
        },
        "study": public_url("/api/eval/study"),
        "mcp": f"{public_url('/mcp')} (tool: submit_study)",
        **links(),
    }
