"""The admin of a table that holds one row of settings."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from aioq_common.admin.base import SiteAdmin, admin_url


class SingleRowAdmin(SiteAdmin):
    """Its list leads straight to the row's form. The model's primary key defaults to 1."""

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        if self.has_change_permission(request):
            self.model._default_manager.get_or_create(pk=1)
        return super().get_object(request, object_id, from_field)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return redirect(admin_url(self.model()))

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        context = {"title": str(self.model()), "subtitle": None, "show_save_and_continue": False}
        return super().change_view(request, object_id, extra_context=context)

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        self.message_user(request, "Saved.", "success")
        return redirect(admin_url(obj))

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_delete_permission = has_add_permission
