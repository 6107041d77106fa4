"""Deleting an account, or erasing an address that has none."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.utils import unquote
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import URLPattern

from aioq.errors import Invalid
from aioq_common.admin.base import actor
from aioq_common.admin.posts import fingerprint
from aioq_site.people.erasure import erase_person, in_words
from operators.admin.accounts import UserAdmin
from operators.models import User

WARNING = (
    "This cannot be undone. It removes the account, the address everywhere, and the names on its unsubmitted attempts. "
    "Signed records stay, and can no longer be found by this address: hide or erase them first."
)


class AddressForm(forms.Form):
    address = forms.EmailField(label="E-mail address", max_length=254, help_text="With or without an account.")


admin.site.unregister(User)


@admin.register(User)
class UserAdminWithErasure(UserAdmin):
    """The list of users, with the pages that need every app."""

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser and obj != request.user

    def extra_pages(self) -> list[URLPattern]:
        # No role has this permission.
        return [self.route("erase/", self.erase, "erase", "operators.delete_user")]

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        user = self.get_object(request, unquote(object_id))
        if not self.has_delete_permission(request, user):
            raise PermissionDenied
        if user is None:
            raise Http404
        return self._ask_to_erase(request, f"Delete {user}", user.email)

    def erase(self, request: HttpRequest) -> HttpResponse:
        return self._ask_to_erase(request, "Erase an address")

    def _ask_to_erase(self, request: HttpRequest, title: str, known: str = "") -> HttpResponse:
        def act(values: dict[str, Any]) -> str:
            if (address := known or values["address"].lower()) == actor(request):
                raise Invalid("That is your own address. Close your account from its own pages.")
            return in_words(erase_person(address, actor(request)))

        form = forms.Form if known else AddressForm
        return self.ask(request, title, act, form=form, shown=fingerprint(known), warning=WARNING, button="Erase")
