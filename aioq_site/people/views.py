"""Downloading one's own data, and closing one's own account."""

from allauth.account.decorators import reauthentication_required
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_safe

from aioq.errors import Invalid
from aioq_site.http.rate_limits import spend
from aioq_site.people.download import own_data
from aioq_site.people.erasure import erase_person
from operators.decorators import form_login_required
from operators.models import User


@require_safe
@never_cache
@login_required
def data(request: HttpRequest) -> HttpResponse:
    return render(request, "me/data.html")


@require_GET
@never_cache
@login_required
def download(request: HttpRequest) -> StreamingHttpResponse:
    assert isinstance(request.user, User)
    spend(request, "own data")
    headers = {"Content-Disposition": 'attachment; filename="aioq-account.json"'}
    return StreamingHttpResponse(own_data(request.user), content_type="application/json", headers=headers)


@require_http_methods(["GET", "POST"])
@never_cache
@form_login_required("own-data", gettext_lazy("If you clicked twice, the first click closed your account."))
@reauthentication_required
def close(request: HttpRequest) -> HttpResponse:
    address, error = request.user.get_username(), ""
    if request.method == "POST":
        try:
            # It also stops a page that was opened under another account.
            if request.POST.get("email", "").strip().lower() != address:
                raise Invalid(_("That is not this account’s address, so nothing was erased."))
            erase_person(address, "its owner")
        except Invalid as refusal:
            error = refusal.message
        else:
            auth.logout(request)
            messages.success(request, _("Your account is closed, and your address is erased."))
            return redirect("account_login")
    return render(request, "me/close.html", {"error": error})
