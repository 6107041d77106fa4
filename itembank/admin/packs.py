"""A pack's page: its health and settings, and publishing. Also the epochs that publishing leaves."""

from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import IntegrityError
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse

from aioq.errors import Invalid
from aioq.formats.canonical import jcs_sha256
from aioq.scoring.baseline import blind_baseline
from aioq.scoring.points import Key
from aioq_common import events
from aioq_common.admin.base import ReadOnlyAdmin, actor, admin_url
from itembank.admin.base import PUBLISH, PackLockingAdmin, download, rehearse
from itembank.admin.reviewing import next_blind_page, reviewer
from itembank.admin.starter_update import starter_update_page
from itembank.admin.transfers import exported, exported_json, upload_page
from itembank.files.spreadsheets.template import template
from itembank.files.spreadsheets.transfer import KINDS
from itembank.files.starter_update import update_offered
from itembank.models import Epoch, Pack, Status, in_english
from itembank.publishing.epochs import plan_publication, publish_plan
from itembank.publishing.health import pack_health, pack_state
from itembank.publishing.holds import ADVICE, confirm_pool, current_hold
from itembank.publishing.restored_reserve import allow_sealing, kept_open
from itembank.reviewing.feedback import awaiting_blind_answer
from itembank.reviewing.findings import count_findings


class ShortcutForm(forms.Form):
    acknowledged = forms.BooleanField(
        label="Publish although a shortcut scores over 0.6",
        label_suffix="",
        error_messages={"required": "Nothing was published. Rewrite the options, or tick this to go on."},
    )


@admin.register(Pack)
class PackAdmin(PackLockingAdmin):
    introduction = "A pack is one norm: its provisions, and the items that measure against them."
    list_display = ("id", "name", "state")
    sortable_by = ()
    actions = None
    view_on_site = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Pack]:
        return super().get_queryset(request).select_related("epoch").defer(*(f"epoch__{n}" for n in Epoch.BULKY))

    def name(self, pack: Pack) -> str | None:
        return in_english(version.name) if (version := pack.current_version()) else None

    def state(self, pack: Pack) -> str:
        return pack_state(pack)

    def get_fieldsets(self, request: HttpRequest, obj: Pack | None = None) -> Any:
        naming = {"fields": ["id"], "description": "The id is public and permanent, such as <code>my-policy</code>."}
        weights = {
            "fields": ["weight_v", "weight_e", "weight_s"],
            "description": "These apply from the next publication. Scores under different weights are not comparable.",
        }
        return [
            *([] if obj else [(None, naming)]),
            ("Review", {"fields": ["second_approver"]}),
            ("Pool and rotation", {"fields": ["pool_size", "exposure_limit", "age_limit"]}),
            ("Sealed pool", {"fields": ["sealed_pool_size", "sealed_study_limit"]}),
            ("Layer weights", weights),
            ("Adapted runs", {"fields": ["management_guide"]}),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Pack | None = None) -> tuple[str, ...]:
        # Else an author could lift the rule, approve, and put it back.
        return ("second_approver",) if obj and obj.second_approver and not reviewer(request).is_superuser else ()

    def has_delete_permission(self, request: HttpRequest, obj: Pack | None = None) -> bool:
        return super().has_delete_permission(request) and not (obj and obj.epoch_id)

    def save_model(self, request: HttpRequest, obj: Pack, form: Any, change: bool) -> None:
        try:
            obj.save(update_fields=form.changed_data if change else None, force_insert=not change)
        except IntegrityError as error:
            if change:
                raise
            # A new pack has no row to lock.
            raise Invalid(f"Someone else has just added a pack {obj}.") from error

    def response_add(self, request: HttpRequest, obj: Pack, post_url_continue: Any = None) -> HttpResponse:
        messages.success(request, f"Added {obj}. Now name it, and list the provisions that its items will test.")
        return redirect(f"{reverse('admin:itembank_packversion_add')}?pack={obj.pk}")

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        context["show_save_and_add_another"] = False
        if pack := context["original"]:
            context |= {"title": f"Pack {pack}", "subtitle": self.name(pack), "state": self.state(pack)}
            context["findings"] = count_findings(pack)
            context["awaiting"] = awaiting_blind_answer(pack, reviewer(request)).count()
            context["starter_update"] = update_offered(pack)
            context["hold"] = current_hold(pack.pk)
            context["kept_open"] = len(kept_open(pack.pk))
            context["health"] = pack_health(pack) if request.user.has_perm("itembank.view_variant") else None
        else:
            context["show_save_and_continue"] = False
        return super().render_change_form(request, context, *args, **kwargs)

    def extra_pages(self) -> list[URLPattern]:
        return [
            self.route("import/", partial(upload_page, self), "import", "itembank.change_variant"),
            self.route("<object_id>/publish/", self.publish, "publish", PUBLISH),
            self.route("<object_id>/blind/", next_blind_page, "blind", "itembank.change_variant"),
            self.route("<object_id>/starter/", partial(starter_update_page, self), "starter", PUBLISH),
            self.route("<object_id>/confirm/", self.confirm, "confirm", PUBLISH),
            self.route("<object_id>/allow-sealing/", self.allow_sealing, "allow_sealing", PUBLISH),
            self.route("<object_id>/template.<kind>", self.template, "template", "itembank.view_pack"),
            self.route("<object_id>/export.<kind>", self.export, "export", "itembank.view_variant"),
        ]

    def template(self, request: HttpRequest, pack: Pack, kind: str) -> HttpResponse:
        if kind not in KINDS:
            raise Http404
        return download(template(pack, kind), f"{pack}-template.{kind}", KINDS[kind])

    def export(self, request: HttpRequest, pack: Pack, kind: str) -> HttpResponse:
        if kind not in (*KINDS, "zip"):
            raise Http404
        return exported_json(request, pack) if kind == "zip" else exported(request, pack.items.all(), pack.pk, kind)

    def confirm(self, request: HttpRequest, pack: Pack) -> HttpResponse:
        hold = current_hold(pack.pk)
        return self.ask(
            request,
            f"Confirm the pool of {pack}",
            lambda values: confirm_pool(pack.pk, actor(request)),
            back=admin_url(pack),
            note=hold.detail if hold else "This pool is not waiting to be confirmed.",
            warning=ADVICE if hold else "",
            button="Confirm the pool" if hold else "",
            shown=jcs_sha256(hold.detail) if hold else "",
        )

    def allow_sealing(self, request: HttpRequest, pack: Pack) -> HttpResponse:
        kept = kept_open(pack.pk)
        warning = (
            "Do this only if none of these has been in a pool since then. Retire any that has: a sealed variant that "
            "was served openly may have been learned."
        )
        return self.ask(
            request,
            f"Allow sealing of the restored variants of {pack}",
            lambda values: allow_sealing(pack.pk, actor(request)),
            back=admin_url(pack),
            note=" ".join(sorted(set(kept.values()))) or "No restore keeps a variant from being sealed.",
            warning=warning if kept else "",
            ids=sorted(kept),
            button="Allow sealing" if kept else "",
            shown=jcs_sha256(kept),
        )

    def publish(self, request: HttpRequest, pack: Pack) -> HttpResponse:
        plan = plan_publication(pack)
        pool, sealed = ([variant.document() for variant in each] for each in (plan.pool, plan.sealed))
        described = {"version": str(plan.version), "after": str(pack.epoch), "pool": pool, "sealed": sealed}
        possible = plan.changes and not plan.blockers
        trial = partial(publish_plan, replace(plan, pack=copy(pack)), actor(request), trust_clock=True)
        consequences = list(rehearse(trial).consequences) if possible else []

        def act(values: dict[str, Any]) -> str:
            epoch = publish_plan(plan, actor(request))
            if values.get("acknowledged"):
                events.record(actor(request), "accept shortcut", [pack.pk], str(epoch))
            return " ".join([f"Published {epoch.summary()}.", *epoch.consequences])

        return self.ask(
            request,
            f"Publish {pack}",
            act,
            form=ShortcutForm if possible and plan.checks.shortcut_pays else forms.Form,
            back=admin_url(pack),
            template="admin/itembank/publish.html",
            shown=jcs_sha256(plan.contents | described | {"consequences": consequences}),
            consequences=consequences,
            button="Publish" if possible else "",
            plan=plan,
            baseline=blind_baseline([Key.from_item(item) for item in pool], pack.layer_weights, 2),
            drafts=pack.items.filter(status=Status.DRAFT).count(),
        )


@admin.register(Epoch)
class EpochAdmin(ReadOnlyAdmin):
    introduction = "Each publication, retirement and rotation leaves an epoch: a signed snapshot that never changes."
    list_display = (
        "__str__",
        "created_at",
        "cause",
        "version",
        "pool_size",
        "sealed_size",
        "pool_visibility",
        "measurable",
    )
    list_filter = ("pack",)
    list_select_related = ("version",)
    ordering = ("-created_at",)
    fields = (*list_display[1:], "provisions", "baseline", "snapshot_sha256", "gate_a_sha256")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Epoch]:
        return super().get_queryset(request).defer(*Epoch.BULKY)

    @admin.display(description="provisions tested")
    def provisions(self, epoch: Epoch) -> str:
        return "; ".join(epoch.tested_provisions)

    @admin.display(description="blind baseline")
    def baseline(self, epoch: Epoch) -> str:
        return "Gate A {gateA}, Gate B {gateB}".format(**epoch.blind_baseline)
