"""Firebase ID tokens."""

import time
from typing import Any

import jwt
from django.conf import settings
from django.core.exceptions import ValidationError

from aioq.errors import Forbidden, Unauthenticated
from operators.firebase.links import linked_account
from operators.firebase.public_keys import key_cache
from operators.models import User

CLOCK_SKEW = 10


def firebase_user(token: str) -> User:
    claims = _claims(token)
    email = _verified_address(claims)
    user = linked_account(claims["sub"], email)
    if not user.is_active:
        raise Unauthenticated("This account is disabled.")
    # Not saved: this request is filed under the address that it proves, even if the account keeps another.
    user.email = email
    return user


def _verified_address(claims: dict[str, Any]) -> str:
    if claims.get("email_verified") is not True or not isinstance(email := claims.get("email"), str):
        raise Forbidden("Verify your e-mail address with Firebase first.")
    try:
        # Lower-casing would turn a letter such as the Kelvin sign into somebody else's address.
        if not email.rpartition("@")[0].isascii():
            raise ValidationError("not ASCII")
        return User._meta.get_field("email").clean(email.lower(), None)
    except ValidationError as error:
        raise Forbidden("The Firebase user has no valid e-mail address.") from error


def _claims(token: str) -> dict[str, Any]:
    project = settings.AIOQ_FIREBASE_PROJECT_ID
    try:
        key = key_cache(settings.AIOQ_FIREBASE_JWKS_URL).get(jwt.get_unverified_header(token).get("kid"))
        if key is None:
            raise Unauthenticated("The Firebase ID token is signed with an unknown key.")
        claims = jwt.decode(
            token,
            key,
            algorithms=["RS256"],
            audience=project,
            issuer=f"https://securetoken.google.com/{project}",
            leeway=CLOCK_SKEW,
            options={"require": ["aud", "iss", "sub", "exp", "iat", "auth_time"]},
        )
    except jwt.PyJWTError as error:
        raise Unauthenticated("The Firebase ID token is invalid or has expired.") from error
    signed_in = claims["auth_time"]
    if not 0 < len(claims["sub"]) <= 128 or not isinstance(signed_in, int) or signed_in > time.time() + CLOCK_SKEW:
        raise Unauthenticated("The Firebase ID token is invalid.")
    return claims
