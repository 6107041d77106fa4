"""The account's page for its domains."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST
from django_ratelimit.core import is_ratelimited

from aioq.errors import Invalid, NotFound
from operators.decorators import form_login_required
from operators.domains import claims
from operators.domains.checks import check_domain, lapses_at
from operators.domains.lookup import Outcome
from operators.models import User
from operators.policy import verified_domain, who_may_measure

# Each check can hold a thread until DNS times out.
CHECK_RATE = "30/10m"
_OUTCOMES = {
    Outcome.FOUND: gettext_lazy("Found the record. %(name)s is verified."),
    Outcome.MISSING: gettext_lazy(
        "DNS has no TXT record named %(record_name)s. A new record can take an hour to show."
    ),
    Outcome.DIFFERENT: gettext_lazy(
        "%(record_name)s has a TXT record, but not with your value. Copy the value below again."
    ),
    Outcome.NO_ANSWER: gettext_lazy("DNS gave no answer for %(record_name)s. Try again later."),
}


class DomainForm(forms.Form):
    domain = forms.CharField(
        label=gettext_lazy("Domain"),
        max_length=500,
        help_text=gettext_lazy("Such as example.org. You need to be able to edit its DNS records."),
        widget=forms.TextInput({"spellcheck": "false", "autocapitalize": "none"}),
    )


@require_http_methods(["GET", "POST"])
@never_cache
@form_login_required("domains")
def domains(request: HttpRequest) -> HttpResponse:
    user = request.user
    assert isinstance(user, User)
    form = DomainForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            added = claims.add_domain(user, form.cleaned_data["domain"])
        except Invalid as error:
            form.add_error("domain", str(error))
        else:
            if added.verified:
                words = _("%(name)s is in your account. It is verified already.")
            else:
                words = _("%(name)s is in your account. Add its DNS record, and then check it.")
            messages.success(request, words % {"name": added})
            return redirect("domains")
    context = {
        "form": form,
        "domains": [(domain, lapses_at(domain)) for domain in user.domains.order_by("-pk")],
        "named": verified_domain(user),
        "who_may_measure": who_may_measure(),
    }
    return render(request, "me/domain.html", context)


@require_POST
@form_login_required("domains")
def change(request: HttpRequest, action: str) -> HttpResponse:
    user, name = request.user, request.POST.get("domain", "")
    assert isinstance(user, User)
    try:
        if action == "check":
            _check(request, user, name)
        elif action == "choose":
            claims.choose_domain(user, name)
            messages.success(request, _("Measurements that you start from now on name %(name)s.") % {"name": name})
        else:
            claims.remove_domain(user, name)
            messages.success(
                request, _("Removed %(name)s. Records that name it stay as they were signed.") % {"name": name}
            )
    except (Invalid, NotFound) as error:
        messages.error(request, str(error))
    return redirect("domains")


def _check(request: HttpRequest, user: User, name: str) -> None:
    domain = claims.own_domain(user, name)
    if is_ratelimited(request, group="domain-check", key="user", rate=CHECK_RATE, increment=True):
        raise Invalid(_("You have checked many times, so this check was not made. Try again in ten minutes."))
    outcome = check_domain(domain)
    level = messages.SUCCESS if outcome is Outcome.FOUND else messages.ERROR
    messages.add_message(request, level, _OUTCOMES[outcome] % {"name": domain.name, "record_name": domain.record_name})
