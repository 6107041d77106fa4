"""Blocking accounts and addresses from measuring."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from aioq_common.admin.base import ReadOnlyAdmin, actor
from operators.blocks import address_hash, block, key_fingerprint, lift
from operators.models import Block


@admin.register(Block)
class BlockAdmin(ReadOnlyAdmin):
    introduction = "A blocked address, and its account, can neither start nor submit a measurement."
    list_display = ("__str__", "blocked_address", "account", "note", "created_at")
    fields = list_display[1:]
    search_fields = ("address",)
    search_help_text = "Part of an address, or the whole of one that was erased."

    def get_queryset(self, request: HttpRequest) -> QuerySet[Block]:
        return super().get_queryset(request).select_related("user")

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> tuple[QuerySet, bool]:
        term = search_term.strip().lower()
        matching = Q(address__contains=term) | Q(address_hash=address_hash(term)) | Q(user__email=term)
        return queryset.filter(matching) if term else queryset, False

    @admin.display(description="address")
    def blocked_address(self, made: Block) -> str:
        lapsed = "(erased, and since the secret key has changed, lapsed)"
        return made.address or ("(erased)" if made.key_fingerprint == key_fingerprint() else lapsed)

    def account(self, made: Block) -> str:
        return made.user.email if made.user else "(none)"

    def extra_pages(self) -> list[URLPattern]:
        return [
            self.route("new/", self.new, "new", "operators.add_block"),
            self.route("<object_id>/lift/", self.lift, "lift", "operators.delete_block"),
        ]

    def new(self, request: HttpRequest) -> HttpResponse:
        def act(values: dict[str, Any]) -> str:
            made = block(values["address"], values["note"], actor(request))
            return f"Blocked {made.address}{' and its account' if made.user else ''}. No record was hidden."

        class BlockForm(forms.Form):
            address = forms.EmailField(label="E-mail address", max_length=254, initial=request.GET.get("address"))
            note = forms.CharField(max_length=200, required=False, help_text="Only staff see it.")

        return self.ask(
            request,
            "Block an account or address",
            act,
            form=BlockForm,
            warning="Without an account, anyone can give any address. If that is abused, set who may measure instead.",
            button="Block",
        )

    def lift(self, request: HttpRequest, made: Block) -> HttpResponse:
        def act(values: dict[str, Any]) -> str:
            lift(made, actor(request))
            return "The block is lifted."

        note = f"Address: {self.blocked_address(made)}"
        return self.ask(request, f"Lift {made}", act, note=note, button="Lift the block")
