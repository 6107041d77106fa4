"""Finding the account that staff mean by an address."""

from allauth.account.models import EmailAddress

from aioq.errors import Invalid, NotFound
from operators.models import User


def usable_account(email: str) -> User:
    email = email.strip().lower()
    if not email.isprintable() or (user := User.objects.filter(email=email).first()) is None:
        raise NotFound("No account has that address. Its owner has to sign up first.")
    # Anyone can sign up with another's address.
    if not EmailAddress.objects.filter(user=user, email=email, verified=True).exists():
        raise Invalid("That account has not confirmed its address yet.")
    if not user.is_active:
        raise Invalid("That account is inactive.")
    return user
