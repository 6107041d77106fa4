"""The moderators' queue."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, reverse
from django.utils.formats import localize
from django.utils.text import Truncator

from aioq_common.admin.base import ReadOnlyAdmin, actor, admin_link
from aioq_common.admin.posts import fingerprint
from aioq_site.contact.queue import RETENTION, mark_handled
from aioq_site.models import Message
from registry.documents import find_record

HANDLE = "aioq_site.change_message"


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("waiting", "Waiting"), ("handled", "Handled")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.filter(handled_at__isnull=self.value() == "waiting") if self.value() else queryset


@admin.register(Message)
class MessageAdmin(ReadOnlyAdmin):
    introduction = "From the contact page and “Report a problem”. Nobody has checked a sender's address."
    list_display = ("__str__", "received_at", "record", "start", "email", "state")
    list_filter = (StateFilter,)
    search_fields = ("cert_id", "email", "text")
    search_help_text = "Part of a record's id, an address or a message."
    fields = ("received_at", "record", "email", "text", "state")
    actions = ("handle_selected",)

    def record(self, message: Message) -> str | None:
        return admin_link(find_record(message.cert_id)) if message.cert_id else None

    @admin.display(description="text")
    def start(self, message: Message) -> str:
        return Truncator(message.text).chars(100)

    def state(self, message: Message) -> str:
        return f"handled on {localize(message.handled_at)}" if message.handled_at else "waiting"

    def has_handle_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(HANDLE)

    def extra_pages(self) -> list[URLPattern]:
        return [self.route("<object_id>/handle/", self.handle, "handle", HANDLE)]

    def handle(self, request: HttpRequest, message: Message) -> HttpResponse:
        return self.handle_selected(request, Message.objects.filter(pk=message.pk))

    @admin.action(description="Mark as handled", permissions=["handle"])
    def handle_selected(self, request: HttpRequest, queryset: QuerySet[Message]) -> HttpResponse:
        def act(values: dict[str, Any]) -> str:
            count = mark_handled(queryset, actor(request))
            return f"Marked {count} as handled." if count else "Nothing was changed: that was handled already."

        numbers = list(queryset.values_list("pk", flat=True))
        return self.ask(
            request,
            "Mark as handled",
            act,
            back=reverse("admin:aioq_site_message_changelist") + "?state=waiting",
            # "Select all" must not take in a message that arrived after the question.
            shown=fingerprint(numbers),
            ids=[f"Message {number}" for number in numbers],
            note=f"A handled message is deleted after {RETENTION.days} days. Its sender is not told.",
            button="Mark as handled",
        )
