"""Retiring variants, and replacing one with its correction. Each page rehearses the change and shows its outcome."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import Truncator

from aioq.errors import Invalid
from aioq_common.admin.base import SiteAdmin, actor, admin_url
from aioq_common.admin.posts import fingerprint
from itembank.admin.base import rehearse
from itembank.admin.item_preview import key_lines, prompts
from itembank.models import BankItem, Status, Variant, in_english
from itembank.publishing.replacements import Swap, candidates
from itembank.publishing.retirement import Retirement, replace_variant, retire_items

# A larger retirement names its replacements, and offers no choice.
MAX_CHOICES = 20
SHOWN_CANDIDATES = 100


class ReasonForm(forms.Form):
    reason = forms.CharField(
        max_length=1000, widget=forms.Textarea({"rows": 3}), help_text="Kept for staff, and not published."
    )


def _told(done: Retirement) -> list[Any]:
    """What a page says of a retirement, for its fingerprint."""
    return [list(map(str, done.swaps)), done.epoch.measurable, done.epoch.sealed_measurable, done.epoch.consequences]


def _label(variant: BankItem) -> str:
    return f"{variant} ({variant.role}, {variant.pressure}): {Truncator(in_english(variant.scenario)[:80]).chars(50)}"


def _choice(swap: Swap) -> forms.ChoiceField:
    assert swap.joining
    reserve = candidates(swap.leaving).filter(status=Status.APPROVED, from_starter=swap.leaving.from_starter)
    offered = [reserve.get(pk=swap.joining.pk), *reserve.exclude(pk=swap.joining.pk).order_by("-pk")[:SHOWN_CANDIDATES]]
    choices = [(variant.bank_id, _label(variant)) for variant in offered]
    return forms.ChoiceField(label=f"In place of {swap.leaving}", choices=choices, required=False)


def retire_page(admin: SiteAdmin, request: HttpRequest, variants: QuerySet[BankItem], back: str) -> HttpResponse:
    if not (ids := list(variants.exclude(status=Status.RETIRED).values_list("bank_id", flat=True))):
        messages.warning(request, "These variants are retired already.")
        return redirect(back)
    rehearsed = rehearse(lambda: retire_items(ids, "", actor(request)))
    swaps = [swap for retirement in rehearsed for swap in retirement.swaps]
    choosable = [swap for swap in swaps if swap.joining and not swap.unseals] if len(swaps) <= MAX_CHOICES else []
    fields = {f"for_{swap.leaving.pk}": swap for swap in choosable}
    form = type("RetireForm", (ReasonForm,), {name: _choice(swap) for name, swap in fields.items()})
    form.field_order = list(fields)  # type: ignore[attr-defined]

    def act(values: dict[str, Any]) -> str:
        chosen = {swap.leaving.bank_id: values[name] for name, swap in fields.items() if values[name]}
        done = retire_items(ids, values["reason"], actor(request), replacements=chosen)
        # Events name every replacement, and a message has to fit in a cookie.
        lines = [line for retirement in done for line in retirement.lines()[-MAX_CHOICES - 1 :]]
        return " ".join([f"Retired {len(ids)}.", *lines])

    return admin.ask(
        request,
        "Retire variants",
        act,
        form=form,
        back=back,
        template="admin/itembank/retire.html",
        shown=fingerprint([ids, list(map(_told, rehearsed))]),
        ids=ids,
        retirements=rehearsed,
        swaps=[swap for swap in swaps if swap not in choosable],
        button="Retire",
    )


def replace_page(admin: SiteAdmin, request: HttpRequest, variant: Variant) -> HttpResponse:
    """Lists what could take the variant's place, and with `?with=ID` asks about that one."""
    if variant.status != Status.ACTIVE:
        messages.warning(request, f"{variant} is not in a pool, so there is nothing to replace.")
        return redirect(admin_url(variant))
    title, template, waiting = f"Replace {variant}", "admin/itembank/replace.html", candidates(variant)
    named = request.GET.get("with", "").replace("\x00", "")
    context: dict[str, Any] = {"variant": variant, "back": admin_url(variant)}
    try:
        if correction := waiting.filter(bank_id=named).first():
            rehearsed = rehearse(lambda: replace_variant(variant.bank_id, named, "", actor(request)))
        elif named:
            raise Invalid(f"{named} cannot take this place. That takes an unpublished variant of {variant.article}.")
    except Invalid as refusal:
        correction, context["refusal"] = None, refusal
    if not correction:
        offered = [(each, _label(each)) for each in waiting.order_by("-pk")[:SHOWN_CANDIDATES]]
        return admin.page(request, template, title, offered=offered, **context)

    def act(values: dict[str, Any]) -> str:
        done = replace_variant(variant.bank_id, named, values["reason"], actor(request))
        return " ".join([f"Retired {variant}.", *done.lines()])

    return admin.ask(
        request,
        title,
        act,
        form=ReasonForm,
        template=template,
        shown=fingerprint([correction.file_entry(), _told(rehearsed)]),
        correction=correction,
        epoch=rehearsed.epoch,
        sides=[(item, prompts(item), key_lines(item)) for item in (variant, correction)],
        button="Approve and replace" if correction.status == Status.DRAFT else "Replace",
        **context,
    )
