"""What was done, by people and by the periodic tasks."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.text import Truncator

from operators.admin.base import ReadOnlyAdmin
from operators.models import Event, TaskRun


@admin.register(Event)
class EventAdmin(ReadOnlyAdmin):
    introduction = "Every change of state, from the admin, the commands and rotation. Times are UTC."
    list_display = ("at", "actor", "action", "subject", "summary")
    search_fields = ("subject",)
    search_help_text = "The whole id of an item, pack or record, or a user's address."

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> tuple[QuerySet, bool]:
        term = search_term.strip()
        return queryset.filter(subject__in={term, term.upper(), term.lower()}) if term else queryset, False

    @admin.display(description="detail")
    def summary(self, event: Event) -> str:
        return Truncator(event.detail).chars(120)


@admin.register(TaskRun)
class TaskRunAdmin(ReadOnlyAdmin):
    list_display = ("name", "finished_at", "outcome")
    ordering = ("name",)
