"""Uploading files, with a preview before anything changes, and downloading items."""

import io
import zipfile
from collections import Counter
from typing import Any, NamedTuple

from django import forms
from django.contrib import messages
from django.core.cache import cache
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from aioq.banks.sources import Source
from aioq.errors import AioqError, Invalid, Problem, TooLarge
from aioq.formats.canonical import sha256_hex
from aioq.formats.jsonfile import parse_json
from aioq_common import events
from aioq_common.admin.base import SiteAdmin, actor, admin_url
from aioq_common.admin.posts import CONFIRM, fingerprint
from itembank.admin.base import PUBLISH, chosen_pack, download
from itembank.admin.item_preview import key_lines, prompts
from itembank.admin.upload_limit import MAX_UPLOAD, too_large
from itembank.files.exporting import export_bank
from itembank.files.importing import import_files
from itembank.files.spreadsheets.transfer import BATCH, KINDS, PREVIEW_ROWS, export_spreadsheet, import_spreadsheet
from itembank.locks import lock_packs
from itembank.models import UNPUBLISHED, BankItem, Pack

PREVIEW_SECONDS = 30 * 60


class _Files(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    """The names and contents of the chosen files."""

    widget = _Files

    def clean(self, data: Any, initial: Any = None) -> list[tuple[str, bytes]]:
        files = [forms.FileField.clean(self, file) for file in data or [None]]
        return [(file.name, file.read()) for file in files]


class Upload(NamedTuple):
    files: list[tuple[str, bytes]]
    # None for JSON files, which name their own packs.
    pack_id: str | None


class UploadForm(forms.Form):
    chosen = FilesField(
        label="Files", help_text=f"One CSV or XLSX file, or up to 100 JSON files; {MAX_UPLOAD >> 20} MiB in all."
    )
    pack = forms.ModelChoiceField(
        Pack.objects.all(), required=False, help_text="For a spreadsheet. JSON files name their own pack."
    )

    def clean(self) -> None:
        files, pack = self.cleaned_data.get("chosen", []), self.cleaned_data.get("pack")
        if all(name.lower().endswith(".json") for name, _ in files):
            self.upload = Upload(files, None)
        elif len(files) > 1:
            self.add_error("chosen", "Choose one spreadsheet at a time, or only JSON files.")
        elif pack is None:
            self.add_error("pack", "Choose the pack that the spreadsheet's items belong to.")
        else:
            self.upload = Upload(files, pack.pk)


def _import(request: HttpRequest, upload: Upload, *, dry_run: bool) -> dict[str, Any]:
    if upload.pack_id is None:
        # JSON items arrive approved, unless their pack needs a second approver.
        if not request.user.has_perm(PUBLISH):
            raise PermissionDenied
        sources = [Source(name, parse_json(data, name)) for name, data in upload.files]
        outcome = import_files(sources, actor(request), dry_run=dry_run)
        ids = [source.document["id" if source.kind == "pack" else "packId"] for source in sources]
        return {
            "lines": outcome.lines,
            "warnings": outcome.warnings[:PREVIEW_ROWS],
            "pack": Pack(ids[0].strip().lower()),
            "items": [(None, item, "", prompts(item), key_lines(item)) for item in outcome.items[:PREVIEW_ROWS]],
            "item_count": len(outcome.items),
        }
    (name, data), pack = upload.files[0], Pack(upload.pack_id)
    imported = import_spreadsheet(data, pack, actor(request), dry_run=dry_run)
    counts = imported.counts
    return {
        "lines": [f"{name}: {', '.join(f'{count} {change}' for change, count in counts.items())}"],
        "warnings": imported.warnings[:PREVIEW_ROWS],
        "pack": pack,
        "items": [(number, item, change, prompts(item), key_lines(item)) for number, item, change in imported.rows],
        "item_count": counts.total(),
        "as_drafts": True,
        "left_out": counts["left out"],
        "ignored": imported.ignored_columns,
        "code_page": imported.code_page,
    }


def _editable_items(upload: Upload) -> dict[str, str]:
    """A fingerprint of each item that an import could overwrite."""
    items = BankItem.objects.filter(status__in=UNPUBLISHED)
    items = items.filter(pack=upload.pack_id) if upload.pack_id else items
    return {item.bank_id: fingerprint(item.file_entry()) for item in items.iterator(BATCH)}


@transaction.atomic
def _import_as_previewed(request: HttpRequest, upload: Upload, previewed: dict[str, str]) -> dict[str, Any]:
    lock_packs([upload.pack_id] if upload.pack_id else None)
    edited = _editable_items(upload).items() - previewed.items()
    outcome = _import(request, upload, dry_run=False)
    if edited and (lost := edited - _editable_items(upload).items()):
        problems = [Problem(bank_id, "was changed after the preview") for bank_id, _ in sorted(lost)]
        raise Invalid("Nothing was imported, since it would overwrite newer work. Upload the file again.", problems)
    return outcome


def upload_page(admin: SiteAdmin, request: HttpRequest) -> HttpResponse:
    # The upload waits in the cache, which every node shares. Each person has one place there.
    key, refusal, pack = f"admin-preview:{request.user.pk}", None, chosen_pack(request)
    uploading = request.method == "POST" and CONFIRM not in request.POST and not too_large(request)
    form = UploadForm(request.POST, request.FILES) if uploading else UploadForm(initial={"pack": pack})
    try:
        if too_large(request):
            raise TooLarge(f"An upload may be {MAX_UPLOAD >> 20} MiB. Split it.")
        if CONFIRM in request.POST:
            token, upload, previewed = cache.get(key, (None, None, None))
            if token != request.POST[CONFIRM]:
                raise Invalid("That preview is too old, or a newer upload replaced it. Upload the file again.")
            outcome = _import_as_previewed(request, upload, previewed)
            cache.delete(key)
            messages.success(request, f"Imported. {'; '.join(outcome['lines'])}.")
            return redirect(admin_url(outcome["pack"]))
        if form.is_valid():
            upload, previewed = form.upload, _editable_items(form.upload)
            context = _import(request, upload, dry_run=True)
            # The same for both previews of a double click, whichever of them the browser shows.
            token = fingerprint([upload.pack_id, [sha256_hex(data) for _, data in upload.files], previewed])
            cache.set(key, (token, upload, previewed), PREVIEW_SECONDS)
            context |= {"shown": token, "button": "Import", "back": request.get_full_path()}
            return admin.page(request, "admin/itembank/import_preview.html", "Check the import", **context)
    except AioqError as error:
        refusal = error
    return admin.page(request, "admin/itembank/import.html", "Import files", form=form, pack=pack, refusal=refusal)


def exported(request: HttpRequest, items: QuerySet, stem: str, kind: str) -> HttpResponse:
    items = items.order_by("gate", "pk")
    content = export_spreadsheet(items.iterator(BATCH), kind)
    for pack_id, count in Counter(items.values_list("pack", flat=True)).items():
        events.record(actor(request), "export", [pack_id], f"{count} items as {kind.upper()}")
    return download(content, f"{stem}.{kind}", KINDS[kind])


def exported_json(request: HttpRequest, pack: Pack) -> HttpResponse:
    with zipfile.ZipFile(zipped := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in export_bank(pack.pk, actor(request)).items():
            archive.writestr(name, content)
    return download(zipped.getvalue(), f"{pack}.zip", "application/zip")
