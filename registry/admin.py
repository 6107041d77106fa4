"""Records in the admin: found, read, withdrawn and erased, never edited."""

from collections.abc import Callable, Collection
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils import timezone
from django.utils.formats import localize

from aioq.errors import Invalid
from aioq.formats import records
from aioq.formats.canonical import moment
from aioq.formats.identity import operator_label
from aioq_common.admin.base import ReadOnlyAdmin, actor, admin_url
from aioq_common.admin.posts import fingerprint
from registry.documents import summary
from registry.models import Record
from registry.search.listing import key_chunks
from registry.withdrawal import MAX_AT_ONCE, MAX_REASON, describe_withdrawal, withdraw_record, withdraw_records

WITHDRAW = "registry.withdraw_record"
HIDING = "This cannot be undone. Only the id, the hash and the reason stay public."
ERASING = (
    "This cannot be undone. It hides the record, and destroys its contents, its answers, its names and the e-mail "
    "addresses on its attempt. Its id, its hash and its withdrawal stay."
)


def _side_effects(cert_ids: Collection[str]) -> str:
    replies = describe_withdrawal.send(Record, cert_ids=cert_ids)
    return "".join(f" {sentence}" for _, sentences in replies for sentence in sentences or ())


def matching_records(term: str, **filters: str) -> list[int]:
    """The record with that id, or else the newest that the registry's own search finds."""
    if by_id := list(Record.objects.filter(cert_id=term.upper()).values_list("pk", flat=True)):
        return by_id
    return next(key_chunks({"q": term, **filters}, timezone.now(), 1000), [])


class StatusFilter(admin.SimpleListFilter):
    title = parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(status, status.capitalize()) for status in records.STATUSES]

    def queryset(self, request: HttpRequest, queryset: Any) -> QuerySet:
        return queryset.with_status(self.value(), timezone.now()) if self.value() in records.STATUSES else queryset


class ReasonForm(forms.Form):
    reason = forms.CharField(
        max_length=MAX_REASON,
        widget=forms.Textarea({"rows": 3}),
        help_text="It is public, and can be neither edited nor erased. So name no person in it.",
    )


class WithdrawalForm(ReasonForm):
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
    introduction = "Reports, studies and certificates. Nobody can edit one. A moderator can withdraw, hide or erase it."
    list_display = (
        "cert_id",
        _column("modelName", "model"),
        _column("modelVersion", "version"),
        "operator",
        _column("packId", "pack"),
        _column("score", "Gate A"),
        _column("gateBScore", "Gate B"),
        _column("issuedAt", "issued", lambda text: localize(moment(text))),
        "status",
    )
    list_filter = (StatusFilter,)
    search_fields = ("cert_id",)
    search_help_text = "A record's id, or part of a model or operator name (the newest 1,000 matches)."
    fields = list_display
    view_on_site = False
    actions: Any = ("hide_selected",)

    def get_fields(self, request: HttpRequest, obj: Record | None = None) -> Any:
        return ("cert_id", "document_type", "status", "sha256") if obj and obj.hidden else self.fields

    @admin.display(description="SHA-256")
    def sha256(self, record: Record) -> str:
        return record.sha256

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
        if record.erased:
            return "withdrawn and erased"
        return "withdrawn and hidden" if record.hidden else record.status(timezone.now())

    def extra_pages(self) -> list[URLPattern]:
        views = {"withdraw": self.withdraw, "hide": self.hide, "erase": self.erase}
        return [self.route(f"<object_id>/{name}/", view, name, WITHDRAW) for name, view in views.items()]

    def withdraw(self, request: HttpRequest, record: Record) -> HttpResponse:
        def act(values: dict[str, Any]) -> str:
            withdraw_record(record.cert_id, values["reason"], actor(request), hide=values["hide"])
            return f"{record} is withdrawn{' and hidden' if values['hide'] else ''}."

        warning = "This cannot be undone. The record keeps its page under a banner, and the log records the withdrawal."
        warning += _side_effects([record.cert_id])
        title, back = f"Withdraw {record}", admin_url(record)
        return self.ask(request, title, act, form=WithdrawalForm, back=back, warning=warning, button="Withdraw")

    def hide(self, request: HttpRequest, record: Record) -> HttpResponse:
        def act(values: dict[str, Any]) -> str:
            return f"{withdraw_record(record.cert_id, values['reason'], actor(request), hide=True)} is hidden."

        title, back = f"Hide {record}", admin_url(record)
        warning = HIDING + _side_effects([record.cert_id])
        return self.ask(request, title, act, form=ReasonForm, back=back, warning=warning, button="Hide")

    def erase(self, request: HttpRequest, record: Record) -> HttpResponse:
        def act(values: dict[str, Any]) -> str:
            withdraw_record(record.cert_id, values.get("reason", ""), actor(request), erase=True)
            return f"{record} is erased."

        form, back = forms.Form if record.hidden else ReasonForm, admin_url(record)
        # If another moderator hides it meanwhile, the reason that was typed here would be dropped.
        shown = fingerprint(record.hidden and not record.erased)
        warning = ERASING + _side_effects([record.cert_id])
        return self.ask(
            request, f"Erase {record}", act, form=form, back=back, shown=shown, warning=warning, button="Erase"
        )

    def has_withdraw_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(WITHDRAW)

    @admin.action(description="Hide the selected records…", permissions=["withdraw"])
    def hide_selected(self, request: HttpRequest, queryset: QuerySet) -> HttpResponse:
        return ask_to_hide(self, request, queryset, "Hide records")


def ask_to_hide(
    page: ReadOnlyAdmin, request: HttpRequest, chosen: QuerySet, title: str, back: str = ""
) -> HttpResponse:
    """Takes the oldest, so that records which keep arriving do not make the question stale."""
    rows = list(chosen.exclude(withdrawal__hidden=True).order_by("pk").values_list("pk", "cert_id")[: MAX_AT_ONCE + 1])
    if not rows:
        raise Invalid("Nothing is left to hide: there is no such record, or each is hidden already.")
    due, more = dict(rows[:MAX_AT_ONCE]), len(rows) > MAX_AT_ONCE

    def act(values: dict[str, Any]) -> str:
        hidden = withdraw_records(due, values["reason"], actor(request), hide=True)
        return f"Records hidden: {hidden:,}.{' More are left, so do this again.' * more}"

    return page.ask(
        request,
        title,
        act,
        form=ReasonForm,
        back=back,
        shown=fingerprint(list(due)),
        ids=list(due.values()),
        note=f"These are the oldest {MAX_AT_ONCE:,}, which is the most at a time." * more,
        warning=HIDING + _side_effects(due.values()),
        button="Hide",
    )
