"""An account's language, for mail that is sent while its owner is away."""

from typing import Any

from django.contrib.auth.signals import user_logged_in
from django.dispatch import receiver
from django.utils.translation import get_language

from operators.models import User


def remember_language(user: Any, language: str) -> None:
    if user.is_authenticated and user.language != language:
        User.objects.filter(pk=user.pk).update(language=language)


@receiver(user_logged_in)
def _at_sign_in(user: User, **_: Any) -> None:
    remember_language(user, get_language() or "")
