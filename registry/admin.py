"""Records in the admin: found, read and withdrawn, never edited."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils import timezone

from aioq.formats import records
from aioq.formats.identity import operator_label
from aioq_common.admin.base import ReadOnlyAdmin, actor, admin_url
from registry.documents import summary
from registry.models import Record
from registry.search.listing import record_chunks
from registry.withdrawal import MAX_REASON, withdraw_record

SEARCH_HELP = "A record's id, or part of a model or operator name (the newest 1,000 matches)."


def matching_records(term: str, **filters: str) -> list[int]:
    """The record with that id, or else the newest that the registry's own search finds."""
    if by_id := list(Record.objects.filter(cert_id=term.upper()).values_list("pk", flat=True)):
        return by_id
    return [record.pk for record in next(record_chunks({"q": term, **filters}, timezone.now(), 1000), [])]


class StatusFilter(admin.SimpleListFilter):
    title = parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(status, status.capitalize()) for status in records.STATUSES]

    def queryset(self, request: HttpRequest, queryset: Any) -> QuerySet:
        return queryset.with_status(self.value(), timezone.now()) if self.value() in records.STATUSES else queryset


class WithdrawalForm(forms.Form):
    reason = forms.CharField(
        max_length=MAX_REASON, widget=forms.Textarea({"rows": 3}), help_text="Public, and it cannot be edited later."
    )
    hide = forms.BooleanField(
        label="Hide its contents",
        required=False,
        help_text="For abuse or personal data. Only the id, the hash and the reason stay public.",
    )


def _column(key: str, label: str, shown: Callable[[Any], str] = str) -> Any:
    # From the public summary, so that a hidden record stays hidden here too.
    @admin.display(description=label)
    def column(record: Record) -> Any:
        value = summary(record, timezone.now()).get(key)
        return None if value is None else shown(value)

    column.__name__ = key
    return column


@admin.register(Record)
class RecordAdmin(ReadOnlyAdmin):
    introduction = "Reports, studies and certificates. Nobody can edit or delete one; a moderator can withdraw it."
    list_display = (
        "cert_id",
        _column("modelName", "model"),
        _column("modelVersion", "version"),
        "operator",
        _column("packId", "pack"),
        _column("score", "Gate A"),
        _column("gateBScore", "Gate B"),
        _column("issuedAt", "issued", lambda moment: moment[:10]),
        "status",
    )
    list_filter = (StatusFilter,)
    search_fields = ("cert_id",)
    search_help_text = SEARCH_HELP
    fields = readonly_fields = list_display
    view_on_site = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Record]:
        return super().get_queryset(request).select_related("withdrawal")

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> tuple[QuerySet, bool]:
        filters = {"status": status} if (status := request.GET.get("status", "")) in records.STATUSES else {}
        term = search_term.strip()
        return queryset.filter(pk__in=matching_records(term, **filters)) if term else queryset, False

    def operator(self, record: Record) -> str | None:
        shown: Any = summary(record, timezone.now())
        return None if record.hidden else operator_label(shown["operator"]["name"], shown["verifiedDomain"])

    def status(self, record: Record) -> str:
        return "withdrawn and hidden" if record.hidden else record.status(timezone.now())

    def extra_pages(self) -> list[URLPattern]:
        return [self.route("<object_id>/withdraw/", self.withdraw, "withdraw", "registry.withdraw_record")]

    def withdraw(self, request: HttpRequest, record: Record) -> HttpResponse:
        def act(values: dict[str, Any]) -> str:
            withdraw_record(record.cert_id, values["reason"], actor(request), hide=values["hide"])
            return f"{record} is withdrawn{' and hidden' if values['hide'] else ''}."

        warning = "This cannot be undone. The record keeps its page under a banner, and the log records the withdrawal."
        title, back = f"Withdraw {record}", admin_url(record)
        return self.ask(request, title, act, form=WithdrawalForm, back=back, warning=warning, button="Withdraw")
