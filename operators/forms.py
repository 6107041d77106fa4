import secrets
from typing import Any

from django import forms
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy

from operators.credentials import SUBMIT_SCOPE
from operators.models import Credential


class TokenForm(forms.Form):
    kind = Credential.Kind.TOKEN
    name = forms.CharField(
        label=gettext_lazy("Token name"),
        max_length=80,
        help_text=gettext_lazy("Where you will use it. It is not published."),
    )
    nonce = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, data: Any = None) -> None:
        super().__init__(data, auto_id=f"{self.kind}%s", initial={"nonce": secrets.token_hex()})


class AgentKeyForm(TokenForm):
    kind = Credential.Kind.AGENT_KEY
    name = forms.CharField(
        label=gettext_lazy("Key name"),
        max_length=80,
        help_text=gettext_lazy("Which agent holds it. It is not published."),
    )
    may_submit = forms.BooleanField(
        label=format_lazy(gettext_lazy("Give it the {scope} scope"), scope=SUBMIT_SCOPE), required=False, initial=True
    )
