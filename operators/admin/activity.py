"""The record of who changed what."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.text import Truncator

from aioq_common.admin.base import ReadOnlyAdmin
from aioq_common.models import Event


@admin.register(Event)
class EventAdmin(ReadOnlyAdmin):
    introduction = "Every change of state, from the admin, the commands and rotation. Times are UTC."
    list_display = ("at", "actor", "action", "subject", "summary")
    search_fields = ("subject",)
    search_help_text = "The whole id of an item, pack or record, or a user's address."

    def get_queryset(self, request: HttpRequest) -> QuerySet[Event]:
        events = super().get_queryset(request)
        # A change to an account is filed under its address. An epoch's name has only digits after its @.
        return events if request.user.is_superuser else events.exclude(subject__regex=r"@.*[^0-9]")

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> tuple[QuerySet, bool]:
        term = search_term.strip()
        return queryset.filter(subject__in={term, term.upper(), term.lower()}) if term else queryset, False

    @admin.display(description="detail")
    def summary(self, event: Event) -> str:
        return Truncator(event.detail).chars(120)
