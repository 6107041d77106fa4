"""allauth's addresses. The first match wins, so those listed here replace its views."""

from allauth.account.views import reauthenticate
from django.urls import include, path, re_path
from django.utils.translation import gettext_lazy

from operators.accounts import views
from operators.decorators import form_login_required

_for_email = form_login_required("account_email")
# A change of password ends the session that a second click still carries.
_for_password = form_login_required(
    "account_change_password",
    gettext_lazy("If you clicked twice, the first click changed your password: sign in with the new one."),
)

urlpatterns = [
    path("email/", _for_email(views.EmailView.as_view()), name="account_email"),
    path("reauthenticate/", _for_email(reauthenticate), name="account_reauthenticate"),
    path("password/change/", _for_password(views.PasswordChangeView.as_view()), name="account_change_password"),
    re_path(r"^confirm-email/(?P<key>[-:\w]+)/$", views.confirm_email, name="account_confirm_email"),
    re_path(
        r"^password/reset/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
        views.PasswordResetFromKeyView.as_view(),
        name="account_reset_password_from_key",
    ),
    path("", include("allauth.urls")),
]
