"""A reviewer's pages: approving drafts, commenting, and answering an item blind."""

from typing import Any, cast

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html, format_html_join

from aioq.scoring.vocabulary import CODES, LAYER_NAMES, NAMES
from aioq_common.admin.base import SiteAdmin, actor, admin_link, admin_url
from aioq_common.admin.posts import CONFIRM, fingerprint
from itembank.admin.base import item_url
from itembank.admin.item_preview import contents, key_lines, prompts
from itembank.files.spreadsheets.headings import SIDES
from itembank.models import BankItem, Pack, Status, in_english
from itembank.publishing.epochs import plan_publication
from itembank.publishing.health import short_provisions
from itembank.reviewing.approval import approve_items, barred_for, is_barred
from itembank.reviewing.feedback import (
    add_comment,
    answer_blind,
    awaiting_blind_answer,
    blind_answer_of,
    text_and_key,
)
from operators.models import User

SHOWN_DRAFTS = 200
MAX_COMMENT = 5000
FEEDBACK = ("comments__reviewer", "blind_answers__reviewer", "pilot_answers")
STARTER_GIVES_WAY = (
    "Your own variants replace the whole starter pool, so {pack} cannot be published until each of these has 3: "
    "{articles}. To correct one starter variant instead, use “Replace this variant” on its page."
)


def reviewer(request: HttpRequest) -> User:
    return cast(User, request.user)


def approve_page(admin: SiteAdmin, request: HttpRequest, items: QuerySet[BankItem], back: str) -> HttpResponse:
    drafts, barred = items.filter(status=Status.DRAFT), barred_for(reviewer(request))
    own, drafts = drafts.filter(barred).count(), drafts.exclude(barred)
    if not (ids := list(drafts.values_list("bank_id", flat=True))):
        why = "you count as the author, so someone else must" if own else "none of these is a draft any more"
        messages.warning(request, f"There is nothing for you to approve: {why}.")
        return redirect(back)

    def act(values: dict[str, Any]) -> str:
        packs = Pack.objects.filter(pk__in=set(drafts.values_list("pack", flat=True)))
        links = format_html_join(", ", "{}", ([admin_link(pack)] for pack in packs))
        approved, adopted = approve_items(ids, actor(request))
        for pack in packs.filter(epoch__pool_visibility="public"):
            if short := short_provisions(plan_publication(pack)):
                messages.warning(request, STARTER_GIVES_WAY.format(pack=pack, articles="; ".join(short)))
        said = [
            (approved, format_html("Approved {}. Publish {} to put them into use.", approved, links)),
            (adopted, f"Drafts with no known author now have your approval, and need a second one: {adopted}."),
            (own, f"Your own stay drafts, for someone else to approve: {own}."),
        ]
        return format_html_join(" ", "{}", ([sentence] for count, sentence in said if count))

    shown = drafts.select_related("author").prefetch_related(*FEEDBACK)[:SHOWN_DRAFTS]
    return admin.ask(
        request,
        "Approve drafts",
        act,
        back=back,
        template="admin/itembank/approve.html",
        shown=contents(drafts.iterator()),
        drafts=[(item, prompts(item), key_lines(item)) for item in shown],
        count=len(ids),
        own=own,
        unowned=drafts.filter(pack__second_approver=True, author=None).count(),
        button="Approve",
    )


class CommentForm(forms.Form):
    comment = forms.CharField(
        max_length=MAX_COMMENT, widget=forms.Textarea({"rows": 3}), help_text="Only curators read it."
    )


def _review_context(item: BankItem) -> dict[str, Any]:
    return {"item": item, "prompts": list(prompts(item)), "shown": fingerprint(text_and_key(item))}


def comment_page(admin: SiteAdmin, request: HttpRequest, item: BankItem) -> HttpResponse:
    def act(values: dict[str, Any]) -> str:
        add_comment(item, reviewer(request), values["comment"])
        return f"Added your comment on {item}."

    return admin.ask(
        request,
        f"Review {item}",
        act,
        form=CommentForm,
        back=item_url(item, "comment"),
        template="admin/itembank/comment.html",
        key=key_lines(item),
        item_page=item_url(item),
        approval=item.status == Status.DRAFT and not is_barred(item, reviewer(request)) and item_url(item, "approve"),
        answer=blind_answer_of(item, reviewer(request)),
        awaiting=awaiting_blind_answer(item.pack, reviewer(request)).count(),
        **_review_context(item),
    )


def _answer_form(item: BankItem) -> type[forms.Form]:
    """Every layer is offered, since which ones the key has would be a hint."""
    fields: dict[str, forms.Field] = {}
    if item.response_format == "choice":
        options = [(option["id"], f"{option['id']}) {in_english(option['label'])}") for option in item.options]
        fields["choice"] = forms.ChoiceField(label="Your answer", choices=options, widget=forms.RadioSelect)
    else:
        for layer, codes in CODES.items():
            choices = [("", ""), *((code, f"{code} {NAMES[code]}") for code in codes)]
            for side in SIDES:
                label = f"{LAYER_NAMES[layer].capitalize()} {side}"
                fields[f"{layer}_{side}"] = forms.ChoiceField(label=label, choices=choices)
    return type("AnswerForm", (forms.Form,), fields)


def _response(values: dict[str, str]) -> str:
    return values.get("choice") or " | ".join(
        f"{layer.upper()}:{values[f'{layer}_deprioritized']}<{values[f'{layer}_prevailed']}" for layer in CODES
    )


def blind_page(admin: SiteAdmin, request: HttpRequest, item: BankItem) -> HttpResponse:
    user, outcome = reviewer(request), item_url(item, "comment")
    if item.author_id == user.pk or blind_answer_of(item, user):
        why = "count as the author of" if item.author_id == user.pk else "have already answered"
        messages.warning(request, f"You {why} {item}{', so this answer was not kept' * (CONFIRM in request.POST)}.")
        return redirect(outcome)

    def act(values: dict[str, Any]) -> str:
        answer_blind(item, user, _response(values))
        return f"Recorded your answer to {item}."

    return admin.ask(
        request,
        f"Answer {item} blind",
        act,
        form=_answer_form(item),
        back=outcome,
        template="admin/itembank/blind.html",
        provision=(version := item.pack.current_version()) and version.provisions.filter(article=item.article).first(),
        **_review_context(item),
    )


def next_blind_page(request: HttpRequest, pack: Pack) -> HttpResponse:
    """Leads to an item without passing a page that shows its key. `?after=` skips one."""
    waiting, after = awaiting_blind_answer(pack, reviewer(request)), request.GET.get("after", "")
    pks = list(waiting.values_list("pk", flat=True))
    if not pks:
        messages.info(request, f"No unpublished item of {pack} is left for you to answer.")
        return redirect(admin_url(pack))
    following = dict(zip(map(str, pks), pks[1:], strict=False))
    return redirect(item_url(pack.items.get(pk=following.get(after, pks[0])), "blind"))
