"""The API's views of records, keys and the log."""

from collections.abc import Iterator
from typing import Any

from django.http import HttpResponse, StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework.request import Request
from rest_framework.response import Response

from aioq_common.api import get_endpoint
from aioq_common.validation import validated_query
from registry import documents, schemas
from registry.api import exports, serializers
from registry.log import proofs
from registry.log.ledger import read_ledger
from registry.search import listing
from registry.search.filters import Filters, RegistryQuery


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


@get_endpoint("searchRegistry", "registry", schemas.RegistryPage, query=RegistryQuery)
def registry(request: Request) -> Response:
    """Records, newest first. The registry never ranks."""
    return Response(listing.registry_page(request.query_params))


def _download(chunks: Iterator[Any], content_type: str, name: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingHttpResponse(chunks, content_type=content_type, headers=headers)


@get_endpoint("exportCsv", "registry", OpenApiTypes.STR, query=Filters, errors=(429,), media_type="text/csv")
def registry_csv(request: Request) -> StreamingHttpResponse:
    """Every match, a row each. A cell that a spreadsheet would run as a formula gets an apostrophe."""
    filters = validated_query(Filters, request.query_params)
    return _download(exports.csv_chunks(filters), "text/csv; charset=utf-8", "registry.csv")


@get_endpoint(
    "exportJsonLines",
    "registry",
    OpenApiTypes.STR,
    query=Filters,
    errors=(429,),
    media_type="application/x-ndjson",
)
def registry_jsonl(request: Request) -> StreamingHttpResponse:
    """Every match as it was signed, a line each."""
    filters = validated_query(Filters, request.query_params)
    return _download(exports.jsonl_chunks(filters), "application/x-ndjson", "registry.jsonl")


@get_endpoint("compareReports", "registry", schemas.RecordComparison, query=serializers.ComparisonQuery, errors=(404,))
def compare(request: Request) -> Response:
    """Each gate's difference, b − a, against its margin, and each record's status."""
    query = validated_query(serializers.ComparisonQuery, request.query_params)
    return Response(documents.compare_records(documents.find_record(query["a"]), documents.find_record(query["b"])))


@get_endpoint("getKeys", "registry", schemas.KeyDocument)
def keys(request: Request) -> Response:
    """Every public key that this registry made or imported."""
    return Response(documents.key_document())


@get_endpoint("getCheckpoint", "log", OpenApiTypes.STR, media_type="text/plain")
def checkpoint(request: Request) -> HttpResponse:
    """The log's size and root, as a C2SP signed note."""
    note = proofs.checkpoint(read_ledger())
    return HttpResponse(note, "text/plain; charset=utf-8", headers={"Cache-Control": "no-store"})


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
