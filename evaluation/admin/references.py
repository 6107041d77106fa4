"""Giving a pack reference bands: from chosen reports, or from a file."""

import json
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, reverse
from django.utils.html import format_html

from aioq.errors import Invalid, Problem
from aioq.formats import records
from aioq.formats.jsonfile import parse_json
from aioq_common.admin.base import ReadOnlyAdmin, actor
from evaluation.models import ReferenceRevision
from evaluation.references.building import MIN_MODELS, build_reference
from evaluation.references.revisions import publish_reference
from registry.admin import RecordAdmin
from registry.models import Record

CALIBRATE = "evaluation.add_referencerevision"
MAX_REPORTS = 500
MAX_FILE = 4 * 1024 * 1024
ARMS = ("unadapted", "adapted")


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
            request, "Build reference bands", act, form=form, back=back, note=note, button="Publish the bands"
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
    fields = readonly_fields = list_display

    @admin.display(description="unadapted ranges")
    def bands(self, revision: ReferenceRevision) -> str:
        line = "{packId}: Gate A {0[min]:g} to {0[max]:g}, Gate B {1[min]:g} to {1[max]:g}"
        ranges = [
            line.format(*(entry["gates"][gate]["unadapted"] for gate in ("gateA", "gateB")), packId=entry["packId"])
            for entry in json.loads(revision.body)["packs"]
        ]
        return "; ".join(ranges) or "No pack has bands"

    def extra_pages(self) -> list[URLPattern]:
        return [self.route("upload/", self.upload, "upload", CALIBRATE)]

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
        back = reverse("admin:evaluation_referencerevision_changelist")
        return self.ask(
            request, "Upload a reference file", act, form=ReferenceForm, back=back, note=note, button="Publish"
        )
