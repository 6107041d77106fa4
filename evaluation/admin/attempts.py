"""Attempts, with the paper and each answer's reading, for settling disputes."""

from collections.abc import Iterator
from itertools import chain, repeat
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils import timezone
from django.utils.html import format_html

from aioq.errors import Invalid
from aioq.formats.identity import operator_label
from aioq.formats.jsonfile import parse_json
from aioq_common import events
from aioq_common.admin.base import ReadOnlyAdmin, actor, admin_url
from evaluation.attempts.rescoring import MAX_FILE_MIB, rescore
from evaluation.attempts.start import gate_b_of, reproduces
from evaluation.attempts.submission import stored_answers
from evaluation.models import Attempt, Submission
from itembank.banks import load_bank
from itembank.models import Epoch, in_english
from registry.admin import matching_records


def _submission(attempt: Attempt) -> Submission | None:
    return getattr(attempt, "submission", None)


def _hidden(attempt: Attempt) -> bool:
    return bool((submission := _submission(attempt)) and submission.record.hidden)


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
    search_fields = ("model_name",)
    search_help_text = "An attempt's id or number, a report's id, or part of a name on a report."

    def get_queryset(self, request: HttpRequest) -> QuerySet[Attempt]:
        # Fetched by key for one page: joins would tempt the planner to sort the whole table.
        epochs = Prefetch("epoch", Epoch.objects.defer(*Epoch.BULKY))
        return super().get_queryset(request).prefetch_related(epochs, "submission__record__withdrawal")

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> tuple[QuerySet, bool]:
        if not (term := search_term.strip()):
            return queryset, False
        if term.startswith("att_"):
            return queryset.filter(token=term), False
        found = list(Submission.objects.filter(record__in=matching_records(term)).values_list("pk", flat=True))
        return queryset.filter(pk__in=found + ([int(term)] if term.isdecimal() and len(term) < 18 else [])), False

    def get_fields(self, request: HttpRequest, obj: Attempt | None = None) -> list[Any]:
        fields = list(self.list_display[1:])
        if request.user.has_perm("registry.withdraw_record"):
            fields += ["email", "contact"]
        # With the public list of ids, the seed would tell which variants were drawn.
        return fields + (["seed"] if request.user.has_perm("itembank.view_variant") else [])

    def get_readonly_fields(self, request: HttpRequest, obj: Attempt | None = None) -> list[str]:
        return self.get_fields(request, obj)

    @admin.display(description="model")
    def model_measured(self, attempt: Attempt) -> str:
        return "(hidden)" if _hidden(attempt) else ", then ".join(map(" ".join, attempt.models_measured))

    def operator(self, attempt: Attempt) -> str:
        return "(hidden)" if _hidden(attempt) else operator_label(attempt.operator_name, attempt.verified_domain)

    @admin.display(description="epoch")
    def bank(self, attempt: Attempt) -> str:
        return str(attempt.epoch)

    def state(self, attempt: Attempt) -> str:
        status = attempt.status(timezone.now())
        return f"{status} ({'sealed study' if attempt.sealed else 'study'})" if attempt.arms else status

    def report(self, attempt: Attempt) -> str | None:
        if submission := _submission(attempt):
            return format_html('<a href="{}">{}</a>', admin_url(submission.record), submission.record)
        return None

    def extra_pages(self) -> list[URLPattern]:
        return [self.route("<path:object_id>/rescore/", self.rescore_view, "rescore", "evaluation.view_attempt")]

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
