"""allauth's forms, changed so that only a confirmed address counts."""

from typing import Any

from allauth.account import forms as allauth
from allauth.account.adapter import get_adapter
from allauth.account.fields import SetPasswordField
from allauth.account.models import EmailAddress
from django import forms
from django.contrib.auth.hashers import make_password
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from operators.accounts import addresses
from operators.credentials import revoke_all_credentials
from operators.models import User


class SignupForm(allauth.SignupForm):
    def try_save(self, request: HttpRequest) -> tuple[User | None, HttpResponse | None]:
        user = addresses.start_sign_up(self.cleaned_data["email"], make_password(self.cleaned_data["password1"]))
        self.account_already_exists = user is None
        return (user, None) if user else super().try_save(request)


class ChoosePasswordForm(forms.Form):
    password = SetPasswordField(label=gettext_lazy("Password"))

    def __init__(self, user: User, data: Any = None) -> None:
        super().__init__(data)
        self.fields["password"].user = user  # type: ignore[attr-defined]


class AddEmailForm(allauth.AddEmailForm):
    def clean_email(self) -> str:
        # Unlike allauth, this takes the address that is already waiting: a second click is no mistake.
        email = get_adapter().clean_email(self.cleaned_data["email"])
        if email == self.user.email:
            raise forms.ValidationError(_("This is already your address."))
        return email

    def save(self, request: HttpRequest) -> EmailAddress:
        address = addresses.start_change(self.user, self.cleaned_data["email"])
        address.send_confirmation(request)
        return address


class ChangePasswordForm(allauth.ChangePasswordForm):
    def clean_oldpassword(self) -> str:
        try:
            return super().clean_oldpassword()
        except forms.ValidationError as error:
            if self.user.check_password(self.data.get("password1", "")):
                raise forms.ValidationError(
                    _("Your password is already changed to the new one that you gave.")
                ) from error
            raise


class ResetPasswordForm(allauth.ResetPasswordForm):
    def clean_email(self) -> str:
        email = super().clean_email()
        self.users = [user for user in EmailAddress.objects.get_users_for(email) if user.is_active]
        return email


class ResetPasswordKeyForm(allauth.ResetPasswordKeyForm):
    revoke = forms.BooleanField(
        label=gettext_lazy("Also revoke my tokens and keys"),
        required=False,
        help_text=gettext_lazy("Tick this if somebody else may have had your password. Otherwise they go on working."),
    )

    def save(self) -> None:
        super().save()
        if self.cleaned_data["revoke"]:
            revoke_all_credentials(self.user)
