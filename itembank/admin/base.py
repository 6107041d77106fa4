"""What the pages of packs, versions and items share."""

from collections.abc import Callable
from typing import Any, TypeVar

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.http import content_disposition_header

from aioq.errors import Invalid
from aioq.scoring.vocabulary import CODES, NAMES
from aioq_common.admin.base import SiteAdmin
from aioq_common.admin.posts import edits
from itembank.banks import pack_key
from itembank.locks import lock_pack
from itembank.models import BankItem, Gate, Pack

PUBLISH = "itembank.publish_pack"
LANGUAGES = {"en": "English", "ko": "Korean"}

Outcome = TypeVar("Outcome")


class PackLockingAdmin(SiteAdmin):
    """A form is checked and saved under its pack's lock, so that no publication comes between the two."""

    def lock(self, obj: Any) -> None:
        lock_pack(obj.pk if isinstance(obj, Pack) else obj.pack_id)

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        obj = super().get_object(request, object_id, from_field)
        if edits(request) and getattr(obj, "frozen", False):
            raise Invalid(f"{obj} is published, so it cannot change. Copy it as a new draft instead.")
        return obj

    def has_publish_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(PUBLISH)


def item_url(item: BankItem, page: str = "change") -> str:
    return reverse(f"admin:itembank_{'item' if item.gate == Gate.A else 'variant'}_{page}", args=[item.pk])


def rehearse(change: Callable[[], Outcome]) -> Outcome:
    """What a change would give, which is then undone."""
    with transaction.atomic():
        outcome = change()
        transaction.set_rollback(True)
    return outcome


def chosen_pack(request: HttpRequest) -> Pack | None:
    """The pack that the address names, or the only one."""
    named = request.GET.get("pack", "")
    packs = list((Pack.objects.filter(pk=pack_key(named)) if named else Pack.objects.all())[:2])
    return packs[0] if len(packs) == 1 else None


class CodePicker(forms.MultipleChoiceField):
    def __init__(self, layer: str, label: str, **options: Any) -> None:
        choices = [(code, f"{code} {NAMES[code]}") for code in CODES[layer]]
        widget = forms.CheckboxSelectMultiple({"class": "codes"})
        super().__init__(choices=choices, label=label, required=False, widget=widget, **options)


def in_their_order(picked: list[str], before: list[str]) -> list[str]:
    """Boxes come back in the vocabulary's order, but the stored order is published and hashed."""
    return [code for code in before if code in picked] + [code for code in picked if code not in before]


def download(content: bytes, name: str, content_type: str) -> HttpResponse:
    disposition = content_disposition_header(True, name) or ""
    return HttpResponse(content, content_type=content_type, headers={"Content-Disposition": disposition})
