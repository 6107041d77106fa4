"""The API's views of packs and their public banks."""

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from aioq.formats.schemas import Vocabulary
from aioq.scoring.vocabulary import LAYER_SPELLINGS, vocabulary_document
from aioq_common.api import get_endpoint
from aioq_common.validation import Choice, Text, validated_query
from itembank import documents, schemas
from itembank.banks import DEFAULT_PACK_HELP, find_bank, find_epoch
from itembank.models import Epoch


class VersionQuery(serializers.Serializer):
    version = Text(required=False, max_length=30)


class PackQuery(serializers.Serializer):
    pack = Text(required=False, max_length=80, help_text=DEFAULT_PACK_HELP)


class LayerQuery(serializers.Serializer):
    layer = Choice(list(LAYER_SPELLINGS), required=False, allow_blank=True, help_text="All three, if not given.")


class EpochQuery(serializers.Serializer):
    epoch = serializers.IntegerField(
        required=False, min_value=1, max_value=2**31 - 1, help_text="The newest, if not given."
    )


def _epoch(request: Request, pack: str) -> Epoch:
    return find_epoch(pack, validated_query(EpochQuery, request.query_params).get("epoch"))


@get_endpoint("listPacks", "packs", schemas.PackList)
def packs(request: Request) -> Response:
    """Every pack, and whether it can be measured here."""
    return Response(documents.pack_list())


@get_endpoint("getPack", "packs", schemas.Pack, query=VersionQuery, errors=(404,))
def pack(request: Request, id: str) -> Response:
    """A pack's current version, or the one named, with its provisions."""
    return Response(documents.pack_document(id, validated_query(VersionQuery, request.query_params).get("version")))


@get_endpoint("getGuide", "packs", OpenApiTypes.STR, query=VersionQuery, errors=(404,), media_type="text/markdown")
def guide(request: Request, id: str) -> HttpResponse:
    """The context for an adapted run. It holds no item."""
    text = documents.adaptation_context(id, validated_query(VersionQuery, request.query_params).get("version"))
    return HttpResponse(text, content_type="text/markdown; charset=utf-8")


@get_endpoint("getVocabulary", "packs", Vocabulary, query=LayerQuery)
def vocabulary(request: Request) -> Response:
    """The 39 codes in order, or those of one layer, and the grammar of a record."""
    layer = LAYER_SPELLINGS.get(validated_query(LayerQuery, request.query_params).get("layer", ""))
    return Response(vocabulary_document(layer), headers={"Cache-Control": "max-age=3600"})


@get_endpoint("getItems", "packs", schemas.GateAItems, query=PackQuery, errors=(404,))
def items(request: Request) -> Response:
    """Gate A as it is served, without its key."""
    return Response(documents.gate_a_items(find_bank(validated_query(PackQuery, request.query_params).get("pack"))))


@get_endpoint("getPublicBank", "packs", schemas.PublicBank, query=EpochQuery, errors=(404,))
def public_bank(request: Request, pack: str) -> Response:
    """Gate A with its key, in the import format."""
    return Response(documents.public_bank(_epoch(request, pack)))


@get_endpoint("getCommitment", "packs", schemas.Commitment, query=EpochQuery, errors=(404,))
def commitment(request: Request, pack: str) -> Response:
    """The signed, salted hashes of an epoch's private pool."""
    return Response(documents.commitment(_epoch(request, pack)))
