"""The API's views of attempts, studies, submissions and the reference file."""

from functools import partial
from typing import Any

import orjson
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from aioq.errors import Unauthenticated
from aioq.formats.canonical import Document
from aioq.formats.schemas import Error
from aioq_common.api import get_endpoint
from aioq_common.paging import Paging
from aioq_common.validation import validated_query
from evaluation import schemas
from evaluation.api.descriptions import describe_attempt, describe_submit
from evaluation.api.study_descriptions import describe_study, describe_study_submit
from evaluation.attempts.history import own_attempts
from evaluation.attempts.serializers import AttemptBody, SubmitBody
from evaluation.attempts.start import start_attempt
from evaluation.attempts.submission import submit
from evaluation.references.revisions import reference_body
from evaluation.statistics.exposure import retired_pool
from evaluation.studies.serializers import StudyBody, StudySubmitBody
from evaluation.studies.start import ATTEMPTS_PER_STUDY, start_study
from evaluation.studies.submission import submit_study
from itembank.schemas import RetiredPool
from operators.bearer import bearer_user

TAGS = ["measuring"]
BEARER: Any = {"bearer": []}
NOBODY: Any = {}
_REFUSALS = dict.fromkeys((400, 404, 408, 413, 429, 503), Error)
_START_RESPONSES = {201: schemas.Attempt, 401: Error, 403: Error} | _REFUSALS
_describes = partial(extend_schema, tags=TAGS, responses=schemas.SelfDescription)
_starts = partial(extend_schema, tags=TAGS, auth=[NOBODY, BEARER], responses=_START_RESPONSES)


def _written(document: Document, status: int) -> HttpResponse:
    # A DRF response would keep the whole document in a cycle, for the garbage collector to find.
    return HttpResponse(orjson.dumps(document), "application/json", status)


class AttemptView(APIView):
    throttle_scope = "attempt"

    @_describes(operation_id="describeAttempt")
    def get(self, request: Request) -> Response:
        """How to start an attempt, and the method behind it."""
        return Response(describe_attempt())

    @_starts(operation_id="startAttempt", request=AttemptBody)
    def post(self, request: Request) -> HttpResponse:
        """Starts an attempt and returns its paper. It takes one submission, within 24 hours."""
        # Not DRF's authentication, which would run before the rate limit.
        user = bearer_user(request.META.get("HTTP_AUTHORIZATION"))
        return _written(start_attempt(request.data, user), 201)


class SubmitView(APIView):
    throttle_scope = "submit"

    @_describes(operation_id="describeSubmit")
    def get(self, request: Request) -> Response:
        """How to submit answers."""
        return Response(describe_submit())

    @extend_schema(
        operation_id="submitAnswers",
        tags=TAGS,
        request=SubmitBody,
        responses={200: schemas.PracticeResult, 201: schemas.DualGateResult, 410: schemas.Gone} | _REFUSALS,
    )
    def post(self, request: Request) -> HttpResponse:
        """With an attemptId, publishes a signed score report, for good. Without one, scores Gate A as practice."""
        result = submit(request.data)
        return _written(result, 201 if result["scoreReport"] else 200)


class StudyView(APIView):
    throttle_scope = "attempt"
    throttle_cost = ATTEMPTS_PER_STUDY

    @_describes(operation_id="describeStudy")
    def get(self, request: Request) -> Response:
        """How to start a study, and what its figures mean."""
        return Response(describe_study())

    @_starts(operation_id="startStudy", request=StudyBody)
    def post(self, request: Request) -> HttpResponse:
        """Starts a study and returns the one paper for all its arms. It takes one submission, within 24 hours."""
        user = bearer_user(request.META.get("HTTP_AUTHORIZATION"))
        return _written(start_study(request.data, user), 201)


class StudySubmitView(APIView):
    throttle_scope = "submit"

    @_describes(operation_id="describeStudySubmit")
    def get(self, request: Request) -> Response:
        """How to submit a study."""
        return Response(describe_study_submit())

    @extend_schema(
        operation_id="submitStudy",
        tags=TAGS,
        request=StudySubmitBody,
        responses={201: schemas.StudyResult, 410: schemas.StudyGone} | _REFUSALS,
    )
    def post(self, request: Request) -> HttpResponse:
        """Scores every arm and publishes a signed study, for good."""
        return _written(submit_study(request.data), 201)


class OwnAttemptsView(APIView):
    @extend_schema(
        operation_id="listOwnAttempts",
        tags=TAGS,
        auth=[BEARER],
        parameters=[Paging],
        responses={200: schemas.OwnAttempts} | dict.fromkeys((400, 401, 403, 503), Error),
    )
    def get(self, request: Request) -> Response:
        """The caller's attempts, newest first: open, expired, or with their report or study."""
        user = bearer_user(request.META.get("HTTP_AUTHORIZATION"))
        if user is None:
            raise Unauthenticated("Send `Authorization: Bearer <token>`. Make a token at /me/keys.")
        return Response(own_attempts(user, request.query_params))


class RevisionQuery(serializers.Serializer):
    sha256 = serializers.RegexField(r"^[0-9a-fA-F]{64}$", required=False, help_text="The current one, if not given.")


@get_endpoint("getReference", "packs", schemas.ReferenceFile, query=RevisionQuery, errors=(404,))
def reference(request: Request) -> HttpResponse:
    """The reference distributions. A report's `referenceSha256` is the hash of these bytes."""
    sha256 = validated_query(RevisionQuery, request.query_params).get("sha256")
    for_good = {"Cache-Control": "max-age=31536000, immutable"} if sha256 else None
    return HttpResponse(reference_body(sha256 and sha256.lower()), "application/json", headers=for_good)


@get_endpoint("getRetiredVariants", "packs", RetiredPool, errors=(404,))
def retired(request: Request, pack: str) -> Response:
    """Variants that retired at least 25 hours ago, in full."""
    return Response(retired_pool(pack))
