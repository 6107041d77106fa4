"""Firebase ID tokens."""

import time
from contextlib import suppress
from functools import cache
from json import JSONDecodeError
from typing import Any

import jwt
from allauth.account.models import EmailAddress
from django.conf import settings
from django.db import IntegrityError, transaction

from aioq.errors import Forbidden, Unauthenticated, Unavailable
from operators.models import FirebaseIdentity, User

CLOCK_SKEW = 10


def firebase_user(token: str) -> User:
    claims = _claims(token)
    if claims.get("email_verified") is not True or not isinstance(claims.get("email"), str):
        raise Forbidden("Verify your e-mail address with Firebase first.")
    user = _account(claims["sub"], claims["email"].lower())
    if not user.is_active:
        raise Unauthenticated("This account is disabled.")
    return user


@cache
def _key_client(url: str) -> jwt.PyJWKClient:
    return jwt.PyJWKClient(url, timeout=3)


def _claims(token: str) -> dict[str, Any]:
    project = settings.AIOQ_FIREBASE_PROJECT_ID
    try:
        claims = jwt.decode(
            token,
            _key_client(settings.AIOQ_FIREBASE_JWKS_URL).get_signing_key_from_jwt(token),
            algorithms=["RS256"],
            audience=project,
            issuer=f"https://securetoken.google.com/{project}",
            leeway=CLOCK_SKEW,
            options={"require": ["aud", "iss", "sub", "exp", "iat", "auth_time"]},
        )
    except (jwt.PyJWKClientConnectionError, jwt.PyJWKSetError, JSONDecodeError) as error:
        raise Unavailable("Firebase's keys cannot be fetched. Try again shortly.") from error
    except jwt.PyJWTError as error:
        raise Unauthenticated("The Firebase ID token is invalid or has expired.") from error
    signed_in = claims["auth_time"]
    if not 0 < len(claims["sub"]) <= 128 or not isinstance(signed_in, int) or signed_in > time.time() + CLOCK_SKEW:
        raise Unauthenticated("The Firebase ID token is invalid.")
    return claims


@transaction.atomic
def _account(uid: str, email: str) -> User:
    if known := FirebaseIdentity.objects.filter(uid=uid).select_related("user").first():
        return known.user
    verified = EmailAddress.objects.filter(email=email, verified=True).select_related("user")
    if not verified.exists():
        # The address may be taken: by a sign-up, or by this user's other request at the same moment.
        with suppress(IntegrityError):
            User.objects.create_verified(email)
    if not (address := verified.first()):
        # Anyone can sign up under another person's address, and must not inherit their attempts.
        raise Forbidden("An account here has this address and has not verified it. Verify it, then try again.")
    FirebaseIdentity.objects.get_or_create(uid=uid, defaults={"user": address.user})
    return address.user
