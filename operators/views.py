"""Making and revoking bearer tokens and agent keys, and removing Firebase links."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from aioq.errors import Invalid, NotFound
from operators.credentials import HANDOVER_TIME, SUBMIT_SCOPE, request_credential, revoke_credential
from operators.decorators import form_login_required
from operators.firebase.links import allow_link, remove_link
from operators.forms import AgentKeyForm, TokenForm
from operators.models import Credential, FirebaseIdentity, User

# A new secret crosses the redirect in this cookie. The session would put it in the database.
HANDOVER = "new_credential"
SHOWN_REVOKED = 10


@require_http_methods(["GET", "POST"])
@never_cache
@form_login_required("credentials")
def keys(request: HttpRequest) -> HttpResponse:
    user = request.user
    assert isinstance(user, User)
    sent = request.POST.get("kind")
    forms = [form(request.POST if sent == form.kind else None) for form in (TokenForm, AgentKeyForm)]
    if form := next((form for form in forms if form.is_valid()), None):
        scopes = [SUBMIT_SCOPE] if form.cleaned_data.get("may_submit") else []
        try:
            made = request_credential(user, form.kind, form.cleaned_data["name"], scopes, form.cleaned_data["nonce"])
        except Invalid as error:
            form.add_error("name", str(error))
        else:
            return _hand_over(request, made)
    secret = request.get_signed_cookie(HANDOVER, "", str(user.pk), HANDOVER_TIME) or ""
    context = {
        "token_form": forms[0],
        "key_form": forms[1],
        "secret": secret,
        "secret_is_token": secret.startswith(Credential.Kind.TOKEN),
        "firebase_links": FirebaseIdentity.objects.filter(user=user).order_by("uid"),
        "credentials": [
            *user.credentials.filter(revoked_at=None).order_by("-pk"),
            *user.credentials.exclude(revoked_at=None).order_by("-revoked_at")[:SHOWN_REVOKED],
        ],
    }
    response = render(request, "me/keys.html", context)
    if HANDOVER in request.COOKIES:
        response.delete_cookie(HANDOVER, request.path)
    return response


def _hand_over(request: HttpRequest, secret: str) -> HttpResponse:
    onward = redirect("credentials")
    salt, secure = str(request.user.pk), request.is_secure()
    onward.set_signed_cookie(HANDOVER, secret, salt, path=request.path, secure=secure, httponly=True, samesite="Lax")
    return onward


@require_POST
@form_login_required("credentials", gettext_lazy("Nothing was revoked. Sign in, and revoke it again."))
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    assert isinstance(request.user, User)
    try:
        revoke_credential(request.user, pk)
    except NotFound as error:
        # A second click on one's own credential is no error.
        if not request.user.credentials.filter(pk=pk).exists():
            raise Http404 from error
    messages.success(request, _("Revoked. It no longer works."))
    return redirect("credentials")


@require_POST
@form_login_required("credentials")
def firebase_link(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    links = FirebaseIdentity.objects.filter(user=request.user)
    link = next((link for link in links if link.uid == request.POST.get("uid")), None)
    if link is None:
        messages.info(request, _("That Firebase user is not linked to your account."))
    elif "allow" in request.POST:
        allow_link(request.user, link.uid)
        messages.success(request, _("Allowed. Its next ID token for your address links it again."))
    else:
        remove_link(request.user, link.uid)
        messages.success(request, _("Removed. Its ID tokens no longer open your account."))
    return redirect("credentials")
