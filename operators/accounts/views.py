"""The pages under /accounts/ that differ from allauth's."""

from typing import Any

from allauth.account import views
from allauth.account.adapter import get_adapter
from allauth.account.models import EmailAddress, Login
from allauth.account.stages import EmailVerificationStage, LoginStageController
from allauth.account.utils import passthrough_next_redirect_url, perform_login
from django.contrib import messages
from django.contrib.auth.hashers import make_password
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views import csrf
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from aioq.errors import Invalid, NotFound
from aioq_common.admin.base import not_sent
from operators.accounts import addresses
from operators.accounts.confirmation_links import address_in
from operators.accounts.forms import ChoosePasswordForm

CONFIRM_TEMPLATE = "account/email_confirm.html"


@require_http_methods(["GET", "HEAD", "POST"])
@sensitive_post_parameters()
@never_cache
def confirm_email(request: HttpRequest, key: str) -> HttpResponse:
    address = address_in(key)
    if not address:
        return render(request, CONFIRM_TEMPLATE)
    if address.verified:
        messages.info(request, _("%(email)s is already confirmed.") % {"email": address.email})
        return redirect("account_login")
    confirm = _confirm_sign_up if address.email == address.user.email else _confirm_change
    try:
        return confirm(request, address)
    except NotFound:
        # Another request used the link meanwhile, and its page now says so.
        return redirect(request.path)
    except Invalid as error:
        return render(request, CONFIRM_TEMPLATE, {"refusal": error})


def _confirm_sign_up(request: HttpRequest, address: EmailAddress) -> HttpResponse:
    if login := _waiting_login(request, address):
        if request.method != "POST":
            return render(request, CONFIRM_TEMPLATE, {"address": address})
        user = addresses.finish_sign_up(address, login.user.password)
    else:
        form = ChoosePasswordForm(address.user, request.POST if request.method == "POST" else None)
        if not form.is_valid():
            return render(request, CONFIRM_TEMPLATE, {"address": address, "form": form})
        user = addresses.finish_sign_up(address, make_password(form.cleaned_data["password"]))
    messages.success(request, _("%(email)s is confirmed.") % {"email": user.email})
    return perform_login(request, user, redirect_url=login.redirect_url if login else None)


def _waiting_login(request: HttpRequest, address: EmailAddress) -> Login | None:
    """This browser's sign-up or sign-in for the address. allauth drops it once the password is another."""
    stage = LoginStageController.enter(request, EmailVerificationStage.key)
    return stage.login if stage and stage.login.user == address.user else None


def _confirm_change(request: HttpRequest, address: EmailAddress) -> HttpResponse:
    # The link proves the mailbox and the session proves the account. A mistyped address has only the first.
    if request.user != address.user:
        return render(request, CONFIRM_TEMPLATE, {"address": address, "needs_sign_in": True})
    if request.method != "POST":
        return render(request, CONFIRM_TEMPLATE, {"address": address})
    addresses.finish_change(address)
    messages.success(request, _("Your address is now %(email)s.") % {"email": address.email})
    get_adapter(request).send_notice("email_changed", address.user.email, new_email=address.email)
    return redirect("account_email")


class EmailView(views.EmailView):
    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        waiting = EmailAddress.objects.get_new(request.user)
        if "action_add" not in request.POST and not (waiting and waiting.email == request.POST.get("email")):
            messages.info(request, _("That change of address is no longer waiting, so nothing was done."))
            return redirect("account_email")
        return super().post(request, *args, **kwargs)


class PasswordChangeView(views.PasswordChangeView):
    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        get_adapter(self.request).send_notice("password_changed", form.user.email)
        return response


class PasswordResetFromKeyView(views.PasswordResetFromKeyView):
    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        if form.cleaned_data["revoke"]:
            messages.success(self.request, _("Your tokens and keys are revoked."))
        # allauth would send its own notice inside the transaction, where a mail server's failure undoes the reset.
        get_adapter(self.request).send_notice("password_changed", form.user.email)
        return response


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Signing in replaces the CSRF token, so a second click on a form that signs in comes with the old one."""
    page = request.resolver_match and request.resolver_match.url_name
    if page in ("account_login", "account_signup", "account_confirm_email") and request.user.is_authenticated:
        messages.info(request, _("You are already signed in as %(email)s.") % {"email": request.user})
        return redirect(passthrough_next_redirect_url(request, request.path, "next"))
    if request.resolver_match and request.resolver_match.app_name == "admin":
        return not_sent(request, "This form was not opened in your present session.")
    return csrf.csrf_failure(request, reason)
