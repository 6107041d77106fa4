"""The contact page, which is also where a record's "Report a problem" leads."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_http_methods, require_safe

from aioq.errors import NotFound, RateLimited, Unavailable
from aioq_common.forms import MultilineField
from aioq_common.languages.catalogs import translated
from aioq_site.contact.queue import receive
from aioq_site.http.rate_limits import spend
from aioq_site.models import MAX_MESSAGE
from registry.documents import find_record

RATE = "10/h"


class LowerCaseEmailField(forms.EmailField):
    def to_python(self, value: Any) -> str:
        # Before the length is checked, since lower-casing can lengthen a text.
        return (super().to_python(value) or "").lower()


class ContactForm(forms.Form):
    record = forms.CharField(
        label=gettext_lazy("Record id (optional)"),
        max_length=300,
        required=False,
        help_text=gettext_lazy("If this is about a record: its id, or the address of its page."),
    )
    text = MultilineField(label=gettext_lazy("Message"), max_length=MAX_MESSAGE, widget=forms.Textarea({"rows": 8}))
    email = LowerCaseEmailField(
        label=gettext_lazy("Your e-mail address (optional)"),
        max_length=254,
        required=False,
        help_text=gettext_lazy("Only for a reply. It is never published."),
        widget=forms.EmailInput({"autocomplete": "email"}),
    )

    def clean_record(self) -> str:
        given = self.cleaned_data["record"].partition("#")[0].partition("?")[0].rstrip("/").rpartition("/")[2]
        try:
            return self.cleaned_data["record"] and find_record(given).cert_id
        except NotFound:
            raise forms.ValidationError(
                _("The registry has no record with that id. Correct it, or clear it.")
            ) from None


@require_http_methods(["GET", "HEAD", "POST"])
def contact(request: HttpRequest) -> HttpResponse:
    record = request.GET.get("record", "")
    form = ContactForm(request.POST if request.method == "POST" else None, initial={"record": record})
    status, headers = 400 if form.is_bound else 200, {}
    if form.is_valid():
        try:
            spend(request, "contact", RATE)
        except (RateLimited, Unavailable) as error:
            # The usual error page would lose what was typed.
            form.add_error(None, _("Your message was not sent. %(reason)s") % {"reason": translated(error.message)})
            status, headers = 429 if isinstance(error, RateLimited) else 503, {"Retry-After": error.retry_after}
        else:
            receive(form.cleaned_data["text"], form.cleaned_data["email"], form.cleaned_data["record"])
            return redirect("contact-sent")
    response = render(request, "site/contact.html", {"form": form, "about_record": bool(record)}, status=status)
    for name, value in headers.items():
        response[name] = value
    return response


@require_safe
def sent(request: HttpRequest) -> HttpResponse:
    return render(request, "site/contact_sent.html")
