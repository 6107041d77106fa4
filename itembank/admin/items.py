"""Gate A items and Gate B variants."""

from functools import partial
from typing import Any

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.text import Truncator

from aioq.errors import Invalid
from aioq.formats.commitment import item_hash
from aioq.formats.periods import EMBARGO
from aioq_common.admin.base import View, actor, admin_url
from aioq_common.admin.posts import writes
from itembank.admin.base import PUBLISH, PackLockingAdmin, chosen_pack
from itembank.admin.item_form import item_form
from itembank.admin.item_preview import contents, key_lines, prompts
from itembank.admin.retiring import replace_page, retire_page
from itembank.admin.reviewing import approve_page, blind_page, comment_page
from itembank.admin.transfers import exported
from itembank.drafts import delete_items, save_drafts
from itembank.files.spreadsheets.columns import row_of
from itembank.locks import locked_items
from itembank.models import UNPUBLISHED, BankItem, Gate, Item, Pack, Provision, Variant, in_english
from itembank.publishing.retirement import overdue
from itembank.reviewing.findings import FINDINGS


class ProvisionFilter(admin.SimpleListFilter):
    title, parameter_name = "provision", "article"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        provisions = Provision.objects.values_list("article", flat=True)
        pack = request.GET.get("pack__id__exact", "")
        articles = provisions.filter(version__pack=pack) if pack and pack.isprintable() else provisions[:40]
        return [(article, article) for article in dict.fromkeys(filter(None, [*articles, self.value()]))]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.filter(article=self.value()) if self.value() else queryset


class OverdueFilter(admin.SimpleListFilter):
    title, parameter_name = "rotation", "overdue"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Overdue")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        if not self.value():
            return queryset
        due = Q(pk__in=[])
        for pack in Pack.objects.all():
            due |= Q(pk__in=overdue(pack, timezone.now()).values("pk"))
        return queryset.filter(due)


class ReviewFilter(admin.SimpleListFilter):
    title, parameter_name = "review of unpublished items", "review"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, label) for name, (label, _) in FINDINGS.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        if (name := self.value() or "") not in FINDINGS:
            return queryset
        return queryset.filter(FINDINGS[name][1], status__in=UNPUBLISHED)


def _ids(queryset: QuerySet) -> list[str]:
    return list(queryset.values_list("bank_id", flat=True))


def _selected(request: HttpRequest, queryset: QuerySet) -> QuerySet:
    """Once an action is confirmed, its items are locked, so that what is checked is what gets changed."""
    if writes(request):
        locked_items(_ids(queryset))
    return queryset.order_by("bank_id")


class BankItemAdmin(PackLockingAdmin):
    change_form_template = "admin/itembank/item_form.html"
    change_list_template = "admin/itembank/item_list.html"
    search_fields = ("bank_id", "article", "role", "pressure", "scenario__en", "scenario__ko")
    search_help_text = "Part of an id, provision, role, pressure or scenario."
    # Retired ones come last.
    ordering = ("status", "bank_id")
    actions: Any = ("approve", "export_csv", "export_xlsx", "delete_selected")

    @admin.display(description="scenario")
    def opening(self, item: BankItem) -> str:
        opening = Truncator(in_english(item.scenario)[:100]).chars(70)
        return format_html("{}<small><strong>{}</strong></small>", opening, self.review(item))

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        marks = {name: FINDINGS[name][1] for name in ("disputed", "commented")}
        return super().get_queryset(request).annotate(**marks)

    def review(self, item: Any) -> str:
        marks = [
            FINDINGS[name][0]
            for name in (item.pilot_flag, "disputed" * item.disputed, "commented" * item.commented)
            if name
        ]
        return ". ".join(marks)

    def has_change_permission(self, request: HttpRequest, obj: BankItem | None = None) -> bool:
        return super().has_change_permission(request) and not (obj and obj.frozen)

    def has_delete_permission(self, request: HttpRequest, obj: BankItem | None = None) -> bool:
        return super().has_delete_permission(request) and not (obj and obj.frozen)

    # The form

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not self.has_add_permission(request) or "copy" in request.GET:
            return super().add_view(request, form_url, extra_context)
        if not (pack := chosen_pack(request)):
            return self.page(request, "admin/itembank/choose_pack.html", "Which pack?", packs=Pack.objects.all())
        if not pack.versions.exists():
            messages.warning(request, "An item tests a provision, so add a version with its provisions first.")
            return redirect(admin_url(pack))
        return super().add_view(request, form_url, {"subtitle": f"Pack {pack}"})

    def get_form(self, request: HttpRequest, obj: BankItem | None = None, change: bool = False, **kwargs: Any) -> Any:
        return super().get_form(request, obj, change, form=self._form(request, obj), fields=[])

    def _form(self, request: HttpRequest, obj: BankItem | None) -> Any:
        language = request.GET.get("language", "")
        if obj:
            return item_form(obj.pack, row_of(obj), new=False, language=language)
        if "copy" in request.GET:
            source = get_object_or_404(self.get_queryset(request), bank_id=request.GET["copy"].replace("\x00", ""))
            row = row_of(source) | {"id": f"{source.bank_id}-2", "salt": "", "placement": ""}
            return item_form(source.pack, row, new=True, language=language)
        pack = chosen_pack(request)
        assert pack
        return item_form(pack, {"gate": self.model.GATE, "weight": "1"}, new=True, language=language)

    def get_fieldsets(self, request: HttpRequest, obj: BankItem | None = None) -> Any:
        return self._form(request, obj).fieldsets if not obj or self.has_change_permission(request, obj) else []

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        context["show_save_and_add_another"] = False
        context["show_save_and_continue"] = bool(context["original"])
        # A template's request.GET.copy would be the method.
        context["copied"] = request.GET.get("copy")
        if item := context["original"]:
            context |= {
                "prompts": list(prompts(item)),
                "key": list(key_lines(item)),
                "shown": contents([item]),
                "own_draft": item.pack.second_approver and item.author_id == request.user.pk,
                "item_hash": item_hash(item.document()) if item.gate == Gate.B else "",
                "public_at": item.retired_at + EMBARGO if item.retired_at and item.gate == Gate.B else None,
            }
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: BankItem, form: Any, change: bool) -> None:
        item = form.item
        if problems := save_drafts(item.pack_id, [item], actor(request))[1]:
            raise Invalid("The item was not saved.", problems[item.bank_id])
        obj.pk, obj.bank_id = BankItem.objects.values_list("pk", "bank_id").get(bank_id=item.bank_id)

    def response_add(self, request: HttpRequest, obj: BankItem, post_url_continue: Any = None) -> HttpResponse:
        messages.success(request, f"{obj} is saved as a draft. Check the preview, then approve it.")
        return redirect(admin_url(obj))

    def delete_model(self, request: HttpRequest, obj: BankItem) -> None:
        delete_items([obj.bank_id], actor(request))

    def _recorded_by_the_service(self, *args: Any, **kwargs: Any) -> Any:
        pass

    log_addition = log_change = log_deletions = _recorded_by_the_service

    # Actions

    def extra_pages(self) -> list[URLPattern]:
        review = f"itembank.change_{self.opts.model_name}"
        return [
            self.route("<object_id>/approve/", self._as_page(self.approve), "approve", PUBLISH),
            self.route("<object_id>/comment/", partial(comment_page, self), "comment", review),
            self.route("<object_id>/blind/", partial(blind_page, self), "blind", review),
        ]

    def _as_page(self, action: View) -> View:
        """An action on one item, which leads back to that item."""
        return lambda request, item: action(request, self.get_queryset(request).filter(pk=item.pk), admin_url(item))

    @admin.action(description="Approve the selected drafts…", permissions=["publish"])
    def approve(self, request: HttpRequest, queryset: QuerySet, back: str = "") -> HttpResponse:
        return approve_page(self, request, _selected(request, queryset), back or request.get_full_path())

    @admin.action(description="Export as CSV, with keys and salts", permissions=["view"])
    def export_csv(self, request: HttpRequest, queryset: QuerySet) -> HttpResponse:
        return exported(request, queryset, "items", "csv")

    @admin.action(description="Export as XLSX, with keys and salts", permissions=["view"])
    def export_xlsx(self, request: HttpRequest, queryset: QuerySet) -> HttpResponse:
        return exported(request, queryset, "items", "xlsx")

    @admin.action(description="Delete the selected unpublished items…", permissions=["delete"])
    def delete_selected(self, request: HttpRequest, queryset: QuerySet) -> HttpResponse:
        items = _selected(request, queryset)
        if not (ids := _ids(items)):
            raise Invalid("These items are deleted already.")

        def act(values: dict[str, Any]) -> str:
            delete_items(ids, actor(request))
            return f"Deleted {len(ids)}."

        context: dict[str, Any] = {
            "ids": ids,
            "warning": "This cannot be undone.",
            "button": "Delete",
            "shown": contents(items.iterator()),
        }
        return self.ask(request, "Delete items", act, back=request.get_full_path(), **context)


@admin.register(Item)
class ItemAdmin(BankItemAdmin):
    introduction = "Public items. Every paper holds its pack's whole Gate A set, and the keys are published."
    list_display = ("bank_id", "status", "pack", "article", "response_format", "opening")
    list_filter = ("status", "pack", ReviewFilter, "response_format", ProvisionFilter)
    sortable_by = list_display[:-1]


@admin.register(Variant)
class VariantAdmin(BankItemAdmin):
    introduction = "Private items: draft, then approved (the reserve), then active (in the pool), then retired."
    list_display = ("bank_id", "status", "placement", "pack", "article", "axes", "draws", "opening")
    list_filter = ("status", "placement", "pack", OverdueFilter, ReviewFilter, "response_format", ProvisionFilter)
    linked_lookups = ("role", "pressure")
    actions = ("approve", "retire", *BankItemAdmin.actions[1:])

    @admin.display(description="role, pressure", ordering="role")
    def axes(self, variant: Variant) -> str:
        return format_html("{}<small>{}</small>", variant.role, variant.pressure)

    @admin.display(ordering="exposure_count")
    def draws(self, variant: Variant) -> int:
        return variant.exposure_count

    def extra_pages(self) -> list[URLPattern]:
        return [
            *super().extra_pages(),
            self.route("<object_id>/retire/", self._as_page(self.retire), "retire", PUBLISH),
            self.route("<object_id>/replace/", partial(replace_page, self), "replace", PUBLISH),
        ]

    @admin.action(description="Retire the selected variants…", permissions=["publish"])
    def retire(self, request: HttpRequest, queryset: QuerySet, back: str = "") -> HttpResponse:
        return retire_page(self, request, _selected(request, queryset), back or request.get_full_path())

    def response_add(self, request: HttpRequest, obj: BankItem, post_url_continue: Any = None) -> HttpResponse:
        if "replace" not in request.GET or not (
            original := Variant.objects.filter(bank_id=request.GET.get("copy")).first()
        ):
            return super().response_add(request, obj, post_url_continue)
        messages.success(request, f"Saved {obj} as a draft. Nothing is replaced until you confirm.")
        return redirect(reverse("admin:itembank_variant_replace", args=[original.pk], query={"with": obj.bank_id}))
