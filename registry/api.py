"""The HTTP door onto records, keys and the log."""

from collections.abc import Callable, Iterator
from typing import Any

from django.http import HttpResponse, StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from aioq import schemas
from registry import documents, exports, listing, proofs, serializers
from registry.ledger import read_ledger
from registry.validation import validated_query


def get_endpoint(
    operation: str,
    tag: str,
    body: Any,
    *,
    query: Any = None,
    errors: tuple[int, ...] = (),
    media_type: str = "",
) -> Callable[[Callable], Callable]:
    """Makes a public GET view, described in OpenAPI by its docstring and these arguments."""
    statuses = (*errors, *([400] if query else []), 503)
    describe = extend_schema(
        methods=["GET"],
        operation_id=operation,
        tags=[tag],
        parameters=[query] if query else [],
        responses={(200, media_type) if media_type else 200: body} | dict.fromkeys(statuses, schemas.Error),
    )
    hide_head = extend_schema(methods=["HEAD"], exclude=True)
    return lambda view: describe(hide_head(api_view(["GET", "HEAD"])(view)))


@get_endpoint("getRecord", "registry", schemas.Record, errors=(404,))
def record(request: Request, certId: str) -> Response:
    """A signed record, with the registry's own check of it. The id's letter case does not matter."""
    return Response(documents.record_document(documents.find_record(certId)))


@get_endpoint("getBundle", "registry", schemas.Bundle, errors=(404,))
def bundle(request: Request, certId: str) -> Response:
    """A record with its inclusion proof and a checkpoint, for checking offline."""
    found = documents.find_record(certId)
    download = {"Content-Disposition": f'attachment; filename="{found.cert_id}.bundle.json"'}
    return Response(documents.bundle(found), headers=download)


@get_endpoint("searchRegistry", "registry", schemas.RegistryPage, query=serializers.RegistryQuery)
def registry(request: Request) -> Response:
    """Records, newest first. The registry never ranks."""
    return Response(listing.registry_page(request.query_params))


def _download(chunks: Iterator[Any], content_type: str, name: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingHttpResponse(chunks, content_type=content_type, headers=headers)


@get_endpoint(
    "exportCsv", "registry", OpenApiTypes.STR, query=serializers.Filters, errors=(429,), media_type="text/csv"
)
def registry_csv(request: Request) -> StreamingHttpResponse:
    """Every match, a row each. A cell that a spreadsheet would run as a formula gets an apostrophe."""
    filters = validated_query(serializers.Filters, request.query_params)
    return _download(exports.csv_chunks(filters), "text/csv; charset=utf-8", "registry.csv")


@get_endpoint(
    "exportJsonLines",
    "registry",
    OpenApiTypes.STR,
    query=serializers.Filters,
    errors=(429,),
    media_type="application/x-ndjson",
)
def registry_jsonl(request: Request) -> StreamingHttpResponse:
    """Every match as it was signed, a line each."""
    filters = validated_query(serializers.Filters, request.query_params)
    return _download(exports.jsonl_chunks(filters), "application/x-ndjson", "registry.jsonl")


@get_endpoint("compareReports", "registry", schemas.Comparison, query=serializers.ComparisonQuery, errors=(404,))
def compare(request: Request) -> Response:
    """Each gate's difference, b − a, against its margin."""
    query = validated_query(serializers.ComparisonQuery, request.query_params)
    return Response(documents.compare_records(documents.find_record(query["a"]), documents.find_record(query["b"])))


@get_endpoint("getKeys", "registry", schemas.KeyDocument)
def keys(request: Request) -> Response:
    """Every public key that this registry made or imported."""
    return Response(documents.key_document())


@get_endpoint("getCheckpoint", "log", OpenApiTypes.STR, media_type="text/plain")
def checkpoint(request: Request) -> HttpResponse:
    """The log's size and root, as a C2SP signed note."""
    return HttpResponse(proofs.checkpoint(read_ledger()), content_type="text/plain; charset=utf-8")


@get_endpoint("getLogEntries", "log", schemas.LogEntries, query=serializers.EntriesQuery)
def entries(request: Request) -> Response:
    """Leaves, in order. A leaf's bytes are its RFC 8785 form."""
    return Response(proofs.entries(**validated_query(serializers.EntriesQuery, request.query_params)))


@get_endpoint("getInclusionProof", "log", schemas.InclusionProof, query=serializers.InclusionQuery, errors=(404,))
def inclusion(request: Request) -> Response:
    """Proof that the newest checkpoint includes a record, a withdrawal or a commitment."""
    query = validated_query(serializers.InclusionQuery, request.query_params)
    return Response(proofs.inclusion_proof(query["id"], query.get("kind")))


@get_endpoint("getConsistencyProof", "log", schemas.Proof, query=serializers.ConsistencyQuery)
def consistency(request: Request) -> Response:
    """Proof that the log at one size extends the log at a smaller one."""
    query = validated_query(serializers.ConsistencyQuery, request.query_params)
    return Response(proofs.consistency_proof(query["from"], query["to"]))
