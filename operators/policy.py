"""Who may start a measurement, and under which domain."""

from django.db.models import Q, Subquery

from aioq.errors import Forbidden, Unauthenticated
from aioq_common.links import public_url
from operators.models import MeasuringPolicy, User

Who = MeasuringPolicy.Who


def verified_domain(user: User | None) -> str:
    """The domain that this account's measurements name now, or "". Nobody's costs no query."""
    if user is None:
        return ""
    return (
        user.domains.filter(Q(proven=True) | Q(vouched=True), chosen=True).values_list("name", flat=True).first() or ""
    )


def who_may_measure() -> str:
    return MeasuringPolicy.objects.values_list("who_may_measure", flat=True).first() or Who.ANYONE


def who_may_measure_subquery() -> Subquery:
    """For a query that runs anyway. It is null while the default holds."""
    return Subquery(MeasuringPolicy.objects.filter(pk=1).values("who_may_measure"))


def check_may_measure(who: str | None, *, has_account: bool, domain: str) -> None:
    if who in (None, Who.ANYONE):
        return
    if not has_account:
        accounts = "accounts with a verified domain" if who == Who.DOMAINS else "accounts"
        raise Unauthenticated(
            f"Only {accounts} may measure here. Send a bearer token, which you make at {public_url('/me/keys')}"
        )
    if who == Who.DOMAINS and not domain:
        raise Forbidden(
            f"Only accounts with a verified domain may measure here. Verify one at {public_url('/me/domain')}"
        )
