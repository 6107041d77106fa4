"""Finding records by the bank that they were measured on."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from itembank.models import Epoch, Pack

SHOWN_EPOCHS = 20


class PackFilter(admin.SimpleListFilter):
    title = parameter_name = "pack"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        # A certificate may be of a pack that is not held here, and a filter without choices is not applied.
        ids = dict.fromkeys([*Pack.objects.filter(epoch__isnull=False).values_list("pk", flat=True), self.value()])
        return [(pack_id, pack_id) for pack_id in ids if pack_id]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.filter(pack_id=self.value()) if self.value() else queryset


class EpochFilter(admin.SimpleListFilter):
    title = parameter_name = "epoch"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        """Offered once a pack is chosen, since each numbers its own."""
        pack = request.GET.get("pack", "")
        epochs = Epoch.objects.filter(pack=pack if pack.isprintable() else "").order_by("-number")
        numbers = dict.fromkeys([*map(str, epochs.values_list("number", flat=True)[:SHOWN_EPOCHS]), self.value()])
        return [(number, f"Epoch {number}") for number in numbers if number]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        if not (number := self.value()):
            return queryset
        known = number.isdecimal() and len(number) < 10
        return queryset.filter(submission__attempt__epoch__number=number) if known else queryset.none()
