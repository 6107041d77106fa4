"""Attempts, with the paper and each answer's reading, for settling disputes."""

import re
from collections.abc import Iterator
from itertools import chain, repeat
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Prefetch, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.http import urlencode

from aioq.errors import Invalid
from aioq.formats.identity import operator_label
from aioq.formats.jsonfile import parse_json
from aioq_common import events
from aioq_common.admin.base import ReadOnlyAdmin, actor, admin_link, admin_url
from evaluation.attempts.erasure import attempt_keys, giving
from evaluation.attempts.rescoring import MAX_FILE_MIB, rescore
from evaluation.attempts.start import gate_b_of, reproduces
from evaluation.attempts.submission import stored_answers
from evaluation.models import Attempt, Submission
from itembank.banks import load_bank
from itembank.models import Epoch, in_english
from operators.blocks import is_blocked
from operators.models import User
from registry.admin import WITHDRAW, ask_to_hide, matching_records
from registry.models import Record
from registry.withdrawal import MAX_AT_ONCE


def _submission(attempt: Attempt) -> Submission | None:
    return getattr(attempt, "submission", None)


def _withheld(attempt: Attempt) -> str:
    """What stands in place of its names, if they may not be shown."""
    submission = _submission(attempt)
    return "(erased)" if attempt.erased else "(hidden)" if submission and submission.record.hidden else ""


def _search_url(address: str) -> str:
    return f"{reverse('admin:evaluation_attempt_changelist')}?{urlencode({'q': address})}"


def _search_link(address: str) -> str:
    return format_html('<a href="{}">{}</a>', _search_url(address), address)


def _address(request: HttpRequest, text: str) -> str:
    """The text, if it is an e-mail address and this member of staff may see those."""
    text = text.strip().lower()
    return text if request.user.has_perm(WITHDRAW) and re.fullmatch(r"\S+@\S+", text) and text.isprintable() else ""


def _account_id(address: str) -> int | None:
    return User.objects.filter(email=address).values_list("pk", flat=True).first()


def _paper(attempt: Attempt, *, curator: bool) -> Iterator[dict[str, Any]]:
    """Of a variant, anyone but a curator gets only what the operator's own reply held."""
    gate_a, submission = load_bank(attempt.epoch_id).gate_a, _submission(attempt)
    stored = stored_answers(submission) if submission else []
    # A study keeps no result for a variant. Its Gate A is shown for the last arm.
    answers = chain(stored[-len(gate_a) :] if attempt.arms else stored, repeat(None))
    for (served_id, question), answer in zip((gate_a | gate_b_of(attempt)).items(), answers, strict=False):
        line: dict[str, Any] = {"served_id": served_id, "gate": "A" if served_id in gate_a else "B"}
        if submission and not answer:
            line["reading"] = "Not kept"
        if answer:
            line |= {"conformance": answer.conformance, "status": answer.status, "problem": answer.problem}
        if curator or served_id in gate_a:
            served = question.served
            line |= {name: in_english(served[name]) for name in ("scenario", "question")}
            line["options"] = [(option["id"], in_english(option["label"])) for option in served.get("options", ())]
            line |= {"reading": answer.reading, "layers": answer.layers} if answer else {}
        if curator:
            line |= {"bank_id": question.bank_id, "article": question.article}
        yield line


class AnswersForm(forms.Form):
    file = forms.FileField(label="The operator's file")

    def clean_file(self) -> Any:
        if (file := self.cleaned_data["file"]).size > MAX_FILE_MIB << 20:
            raise forms.ValidationError(f"That is over {MAX_FILE_MIB} MiB, which is more than a submission takes.")
        return file


@admin.register(Attempt)
class AttemptAdmin(ReadOnlyAdmin):
    """Never shows `token`: whoever has it can submit."""

    introduction = "Open an attempt to see its paper, and how each answer was read and scored."
    list_display = ("__str__", "created_at", "model_measured", "operator", "bank", "state", "report")
    # An attempt's page has no form to come back from, and these links cost a quarter of the list's time.
    preserve_filters = False
    list_per_page = 25
    search_fields = ("model_name",)
    search_help_text = (
        "An attempt's id or number, a report's id, part of a name on a report or, for moderators, an e-mail address "
        "(the newest 1,000 matches)."
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Attempt]:
        # Fetched by key for one page: joins would tempt the planner to sort the whole table.
        epochs = Prefetch("epoch", Epoch.objects.defer(*Epoch.BULKY))
        return super().get_queryset(request).prefetch_related(epochs, "submission__record__withdrawal")

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> tuple[QuerySet, bool]:
        if not (term := search_term.strip()):
            return queryset, False
        if term.startswith("att_"):
            return queryset.filter(token=term), False
        if address := _address(request, term):
            return queryset.filter(pk__in=attempt_keys(address, _account_id(address), newest=1000)), False
        found = list(Submission.objects.filter(record__in=matching_records(term)).values_list("pk", flat=True))
        return queryset.filter(pk__in=found + ([int(term)] if term.isdecimal() and len(term) < 18 else [])), False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if address := _address(request, request.GET.get("q", "")):
            account = _account_id(address)
            extra_context = {"address": address, "account": account, "blocked": is_blocked(address, account)}
        return super().changelist_view(request, extra_context)

    def get_fields(self, request: HttpRequest, obj: Attempt | None = None) -> list[Any]:
        fields = list(self.list_display[1:])
        if request.user.has_perm(WITHDRAW):
            fields += ["address", "contact", "account"]
        # With the public list of ids, the seed would tell which variants were drawn.
        return fields + (["seed"] if request.user.has_perm("itembank.view_variant") else [])

    @admin.display(description="model")
    def model_measured(self, attempt: Attempt) -> str:
        return _withheld(attempt) or ", then ".join(map(" ".join, attempt.models_measured))

    def operator(self, attempt: Attempt) -> str:
        return _withheld(attempt) or operator_label(attempt.operator_name, attempt.verified_domain)

    @admin.display(description="e-mail address")
    def address(self, attempt: Attempt) -> str:
        return _search_link(attempt.email) if attempt.email else "(erased)"

    def account(self, attempt: Attempt) -> str:
        return _search_link(attempt.user.email) if attempt.user else "(none)"

    @admin.display(description="epoch")
    def bank(self, attempt: Attempt) -> str:
        return str(attempt.epoch)

    def state(self, attempt: Attempt) -> str:
        status = attempt.status(timezone.now())
        return f"{status} ({'sealed study' if attempt.sealed else 'study'})" if attempt.arms else status

    def report(self, attempt: Attempt) -> str:
        return admin_link(submission.record) if (submission := _submission(attempt)) else "-"

    def extra_pages(self) -> list[URLPattern]:
        return [
            self.route("hide/", self.hide_view, "hide", WITHDRAW),
            self.route("<path:object_id>/rescore/", self.rescore_view, "rescore", "evaluation.view_attempt"),
        ]

    def hide_view(self, request: HttpRequest) -> HttpResponse:
        """An account's records go apart from those that only give its address, which anyone can do."""
        if not (address := _address(request, request.GET.get("address", ""))):
            return redirect("admin:evaluation_attempt_changelist")
        if request.GET.get("by") == "account":
            title, theirs = f"Hide the records of the account {address}", Q(user__email=address)
        else:
            title, theirs = f"Hide the records that give {address} without an account", giving(address) & Q(user=None)
        due = Submission.objects.filter(attempt__in=Attempt.objects.filter(theirs))
        keys = due.exclude(record__withdrawal__hidden=True).values_list("record", flat=True)
        # Asked for the first few in order, PostgreSQL may walk through all records to find them.
        records = Record.objects.filter(pk__in=sorted(keys)[: MAX_AT_ONCE + 1])
        return ask_to_hide(self, request, records, title, _search_url(address))

    def rescore_view(self, request: HttpRequest, attempt: Attempt) -> HttpResponse:
        form = AnswersForm(request.POST, request.FILES) if request.method == "POST" else AnswersForm()
        context: dict[str, Any] = {"form": form, "back": admin_url(attempt)}
        if form.is_valid():
            try:
                document = parse_json(form.cleaned_data["file"].read(), "The file")
                found = rescore(attempt, document, may_see_keys=request.user.has_perm("itembank.view_variant"))
            except Invalid as error:
                context["refusal"] = error
            else:
                events.record(actor(request), "score again", [str(attempt)], " ".join(found.findings()))
                context["found"] = found
        return self.page(request, "admin/evaluation/attempt/rescore.html", f"Score {attempt} again", **context)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        attempt, curator = context["original"], request.user.has_perm("itembank.view_variant")
        context |= {"paper": list(_paper(attempt, curator=curator)), "reproduced": reproduces(attempt)}
        return super().render_change_form(request, context, *args, **kwargs)
