from typing import Any

from django import forms

from operators.credentials import SUBMIT_SCOPE
from operators.models import Credential, User

MAX_LIVE = 50


class TokenForm(forms.Form):
    kind = Credential.Kind.TOKEN
    name = forms.CharField(label="Token name", max_length=80, help_text="Where you will use it. It is not published.")

    def __init__(self, user: User, data: Any = None) -> None:
        super().__init__(data, auto_id=f"{self.kind}%s")
        self.user = user

    def clean_name(self) -> str:
        name = self.cleaned_data["name"]
        taken = list(self.user.credentials.filter(kind=self.kind, revoked_at=None).values_list("name", flat=True))
        # This also keeps a form that is sent twice from making two.
        if name in taken:
            raise forms.ValidationError("You already have one with this name. Choose another name, or revoke it.")
        if len(taken) >= MAX_LIVE:
            raise forms.ValidationError(f"You already have {MAX_LIVE}. Revoke one first.")
        return name


class AgentKeyForm(TokenForm):
    kind = Credential.Kind.AGENT_KEY
    name = forms.CharField(label="Key name", max_length=80, help_text="Which agent holds it. It is not published.")
    may_submit = forms.BooleanField(label=f"Give it the {SUBMIT_SCOPE} scope", required=False, initial=True)
