"""Giving a pack reference bands: from chosen reports, or from a file."""

import json
from typing import Any, ClassVar

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse
from django.utils.html import format_html

from aioq.errors import Invalid, Problem
from aioq.formats import records
from aioq.formats.jsonfile import parse_json
from aioq_common.admin.base import ReadOnlyAdmin, actor, admin_url
from aioq_common.admin.posts import fingerprint, writes
from evaluation.admin.record_filters import EpochFilter, PackFilter
from evaluation.models import ReferenceRevision
from evaluation.references.building import MIN_MODELS, build_reference
from evaluation.references.revisions import (
    ARMS,
    current_entries,
    lock_reference,
    publish_reference,
    ranges,
    reference_body,
    remove_reference,
)
from itembank.admin.base import chosen_pack
from itembank.locks import lock_packs
from registry.admin import RecordAdmin
from registry.models import Record

CALIBRATE = "evaluation.add_referencerevision"
MAX_REPORTS = 500
MAX_FILE = 4 * 1024 * 1024


def _what_is_replaced(request: HttpRequest, pack_id: str | None = None) -> dict[str, Any]:
    """For `ask`: the bands of one pack or of all as they are now, so that nobody replaces any that they did not see."""
    if writes(request):
        lock_packs([pack_id] if pack_id else None)
        lock_reference()
    entries = {id_: entry for id_, entry in current_entries().items() if pack_id in (None, id_)}
    held = "; ".join(f"{id_}: {ranges(entry)}" for id_, entry in entries.items())
    # An upload can also replace the file's margin.
    return {
        "shown": fingerprint(entries if pack_id else reference_body()),
        "warning": held and f"Bands in use now: {held}.",
    }


def _arm_field(record: Record) -> forms.Field:
    report = record.signed
    conditions = report["conditions"]
    return forms.ChoiceField(
        label=f"{report['modelName']} {report['modelVersion']}",
        help_text=format_html(
            "{}, of {}@{}: Gate A {}, Gate B {}",
            *(record, record.pack_id, conditions["bankEpoch"], report["gateAScore"], report["gateBScore"]),
        ),
        choices=[(arm, arm.capitalize()) for arm in ARMS],
        initial=ARMS[bool(conditions["runner"]["adaptationContextSha256"])],
    )


admin.site.unregister(Record)


@admin.register(Record)
class RecordAdminWithReferences(RecordAdmin):
    """The registry's list, with the action that needs this app."""

    actions = (*RecordAdmin.actions, "build")

    list_filter: ClassVar[Any] = (*RecordAdmin.list_filter, PackFilter, EpochFilter)

    def has_calibrate_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(CALIBRATE)

    @admin.action(description="Build reference bands from the selected reports…", permissions=["calibrate"])
    def build(self, request: HttpRequest, queryset: QuerySet) -> HttpResponse:
        reports = list(queryset[: MAX_REPORTS + 1])
        if len(reports) > MAX_REPORTS:
            raise Invalid(f"Choose at most {MAX_REPORTS} reports.")
        if unusable := [r for r in reports if r.withdrawal or r.document_type != records.REPORT]:
            problems = [Problem(record.cert_id, "is withdrawn, or is a certificate") for record in unusable]
            raise Invalid("Some records cannot be used.", problems)
        if not reports:
            raise Invalid("Choose the reports to build the bands from first.")

        def act(arms: dict[str, Any]) -> str:
            unadapted, adapted = ([cert_id for cert_id in arms if arms[cert_id] == arm] for arm in ARMS)
            entry = build_reference(reports[0].pack_id, unadapted, adapted, actor(request))
            return f"Published reference bands for {entry['packId']} from {len(entry['models'])} models."

        note = (
            f"Later reports are placed against the range of the unadapted runs. That needs at least {MIN_MODELS} "
            "models, all measured on the pack's newest epoch. An adapted run is one that was given the pack's guide."
        )
        form = type("ArmsForm", (forms.Form,), {record.cert_id: _arm_field(record) for record in reports})
        back = reverse("admin:evaluation_referencerevision_changelist")
        return self.ask(
            request,
            "Build reference bands",
            act,
            form=form,
            back=back,
            note=note,
            button="Publish the bands",
            **_what_is_replaced(request, reports[0].pack_id),
        )


class ReferenceForm(forms.Form):
    file = forms.FileField(help_text="JSON, in the format of tier0-v2.json.")
    same_bank = forms.BooleanField(
        required=False,
        help_text="As --same-bank: the entries that name no pool were measured on the very items held here.",
    )


@admin.register(ReferenceRevision)
class ReferenceRevisionAdmin(ReadOnlyAdmin):
    introduction = (
        "Reference bands place a report against a panel of models. The top revision is the current one. "
        "To build bands, tick the panel's reports in the list of records and choose the action there."
    )
    list_display = ("created_at", "bands", "sha256")
    fields = list_display

    @admin.display(description="unadapted ranges")
    def bands(self, revision: ReferenceRevision) -> str:
        lines = [f"{entry['packId']}: {ranges(entry)}" for entry in json.loads(revision.body)["packs"]]
        return "; ".join(lines) or "No pack has bands"

    def extra_pages(self) -> list[URLPattern]:
        return [
            self.route("upload/", self.upload, "upload", CALIBRATE),
            self.route("remove/", self.remove, "remove", CALIBRATE),
        ]

    def remove(self, request: HttpRequest) -> HttpResponse:
        if not (pack := chosen_pack(request)):
            return redirect("admin:itembank_pack_changelist")
        now = _what_is_replaced(request, pack.pk)
        note = "Attempts that start afterwards get no band. Reports that were issued keep theirs."
        return self.ask(
            request,
            f"Remove the reference bands of {pack}",
            lambda values: remove_reference(pack.pk, actor(request)),
            back=admin_url(pack),
            note=note if now["warning"] else "It has none.",
            button="Remove the bands" if now["warning"] else "",
            **now,
        )

    def upload(self, request: HttpRequest) -> HttpResponse:
        def act(values: dict[str, Any]) -> str:
            if (file := values["file"]).size > MAX_FILE:
                raise Invalid(f"A reference file may be {MAX_FILE >> 20} MiB.")
            document = parse_json(file.read(), file.name)
            published, skipped = publish_reference(document, actor(request), same_bank=values["same_bank"])
            if skipped and not published:
                raise Invalid("No entry fits a bank here. Nothing was published.", map(Problem._make, skipped.items()))
            reasons = [f"Skipped {pack_id}: {reason}." for pack_id, reason in skipped.items()]
            return " ".join([f"Published: {', '.join(published) or 'no entry'}.", *reasons])

        note = "An entry is published only if it was measured on its pack's newest epoch. Others are named and skipped."
        now = _what_is_replaced(request)
        return self.ask(request, "Upload a reference file", act, form=ReferenceForm, note=note, button="Publish", **now)
