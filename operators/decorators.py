from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse

View = Callable[..., HttpResponseBase]


def form_login_required(page: str, advice: str = "Sign in, and send it again.") -> Callable[[View], View]:
    """As `login_required`, but says that a form was not carried out, and leads back to the named page."""

    def decorate(view: View) -> View:
        guarded = login_required(view)

        @wraps(view)
        def wrapper(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if request.method == "POST" and not request.user.is_authenticated:
                messages.error(request, f"You were signed out, so that form was not carried out. {advice}")
                return redirect_to_login(reverse(page))
            return guarded(request, *args, **kwargs)

        return wrapper

    return decorate
