"""Giving people their roles, which only a superuser may do."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from aioq_common.admin.base import SiteAdmin
from operators.models import User


class UserForm(forms.ModelForm):
    class Meta:
        widgets = {"groups": forms.CheckboxSelectMultiple}
        labels = {"groups": "Roles"}
        help_texts = {
            "groups": "Curators keep packs and items, and alone see their keys. Moderators withdraw records, handle "
            "messages and vouch for domains. Editors change the logo and texts.",
            "is_active": "An inactive user cannot sign in, and their tokens and keys stop working.",
        }

    def clean(self) -> None:
        if self.cleaned_data.get("groups") and not self.cleaned_data.get("is_staff", self.instance.is_staff):
            self.add_error("is_staff", "A role needs this too. To take someone's access away, untick their roles.")


@admin.register(User)
class UserAdmin(SiteAdmin):
    introduction = "To add a colleague, have them sign up on the site. Then open their row, tick Staff and a role."
    form = UserForm
    fields = ("email", "date_joined", "is_active", "is_staff", "groups", "is_superuser")
    list_display = ("email", "is_staff", "roles", "is_active", "date_joined")
    list_filter = ("is_staff",)
    search_fields = ("email",)
    ordering = ("-pk",)
    actions = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return super().get_queryset(request).prefetch_related("groups")

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        # Nobody can lock themselves out.
        return ["email", "date_joined", *(["is_active", "is_staff", "is_superuser"] if obj == request.user else [])]

    def roles(self, user: User) -> str:
        return ", ".join([*(["Superuser"] if user.is_superuser else []), *map(str, user.groups.all())])

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser

    has_view_permission = has_change_permission

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_delete_permission = has_add_permission
