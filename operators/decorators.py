from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from django.utils.functional import Promise
from django.utils.translation import gettext as _

View = Callable[..., HttpResponseBase]


def form_login_required(page: str, advice: str | Promise = "") -> Callable[[View], View]:
    """As `login_required`, but says that a form was not carried out, and leads back to the named page."""

    def decorate(view: View) -> View:
        guarded = login_required(view)

        @wraps(view)
        def wrapper(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if request.method == "POST" and not request.user.is_authenticated:
                refusal = _("You were signed out, so that form was not carried out.")
                next_step = advice or _("Sign in, and send it again.")
                messages.error(request, f"{refusal} {next_step}")
                return redirect_to_login(reverse(page))
            return guarded(request, *args, **kwargs)

        return wrapper

    return decorate
