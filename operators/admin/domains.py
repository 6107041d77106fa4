"""Vouching for domains, and the choice of who may measure."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from aioq_common.admin.base import ReadOnlyAdmin, actor, admin_url
from aioq_common.admin.single_row import SingleRowAdmin
from operators.accounts.lookup import usable_account
from operators.domains.claims import stop_vouching, vouch
from operators.models import Domain, MeasuringPolicy

VOUCH = "operators.change_domain"


class VouchForm(forms.Form):
    email = forms.EmailField(label="The account's address", max_length=254)
    domain = forms.CharField(max_length=500, help_text="Such as example.org.")


@admin.register(Domain)
class DomainAdmin(ReadOnlyAdmin):
    introduction = "The domains that accounts claim. One is verified while its DNS proof holds or staff vouch for it."
    list_display = ("name", "account", "proven", "vouched", "in_use", "found_at")
    list_filter = ("proven", "vouched")
    search_fields = ("name", "user__email")
    search_help_text = "Part of a domain, or of an account's address."
    fields = (*list_display, "checked_at", "missing_since", "unanswered_since")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Domain]:
        return super().get_queryset(request).select_related("user")

    def account(self, domain: Domain) -> str:
        return domain.user.email

    @admin.display(boolean=True)
    def in_use(self, domain: Domain) -> bool:
        return domain.chosen and domain.verified

    def extra_pages(self) -> list[URLPattern]:
        return [
            self.route("vouch/", self.vouch, "vouch", VOUCH),
            self.route("<object_id>/stop/", self.stop, "stop", VOUCH),
        ]

    def vouch(self, request: HttpRequest) -> HttpResponse:
        def act(values: dict[str, Any]) -> str:
            return vouch(usable_account(values["email"]), values["domain"], actor(request))

        return self.ask(
            request,
            "Vouch for a domain",
            act,
            form=VouchForm,
            warning="The domain is signed into this account's reports, for good. Be sure that its owner speaks for it.",
            button="Vouch",
        )

    def stop(self, request: HttpRequest, domain: Domain) -> HttpResponse:
        return self.ask(
            request,
            f"Stop vouching for {domain}",
            lambda values: stop_vouching(domain.user, domain.name, actor(request)),
            back=admin_url(domain),
            note="Signed records keep the domain, and so do attempts that began in the last 24 hours.",
            button="Stop vouching",
        )


@admin.register(MeasuringPolicy)
class MeasuringPolicyAdmin(SingleRowAdmin):
    pass
