"""Rotating every pool, and telling staff of those that cannot rotate."""

from django.core.mail import send_mass_mail
from django.db.models import Q

from aioq.errors import Invalid, Problem
from aioq_common.links import public_url
from evaluation.statistics.exposure import tally_exposure
from itembank.models import Pack
from itembank.publishing.retirement import rotate_pool
from operators.models import User


def rotate_all(actor: str, *, by_age: bool = True) -> list[str]:
    """Returns a line for each pack that changed or is stuck. A pack that is refused does not hold up the others."""
    tally_exposure()
    rotations, refusals = {}, []
    for pack_id in Pack.objects.exclude(epoch=None).values_list("pk", flat=True):
        try:
            rotations[pack_id] = rotate_pool(pack_id, actor, by_age=by_age)
        except Invalid as refusal:
            refusals.append(Problem("", refusal.message))
    for pack_id, rotation in rotations.items():
        # Without the old variants a pack may only seem free, and staff would be told again after every start.
        if by_age or rotation.stuck:
            _notify(pack_id, rotation.stuck)
    lines = [
        f"{pack_id}: replaced {replaced}; {stuck} overdue with no replacement in the reserve."
        for pack_id, (replaced, stuck) in rotations.items()
        if replaced or stuck
    ]
    if refusals:
        raise Invalid(" ".join([*lines, "Rotation was refused."]), refusals)
    return lines or ["No variant can rotate now."]


def _notify(pack_id: str, stuck: int) -> None:
    pack = Pack.objects.filter(pk=pack_id)
    if not stuck:
        pack.filter(told_cannot_rotate=True).update(told_cannot_rotate=False)
        return
    curates = Q(is_superuser=True) | Q(groups__permissions__codename="publish_pack")
    curates |= Q(user_permissions__codename="publish_pack")
    staff = set(User.objects.filter(curates, is_staff=True, is_active=True).values_list("email", flat=True))
    # The update is the claim: of two runs, one sends.
    if not staff or not pack.filter(told_cannot_rotate=False).update(told_cannot_rotate=True):
        return
    text = (
        f"{stuck} variants of {pack_id} are past their exposure or age limit, and the reserve has no replacement.\n"
        f"Approve new variants, and they will rotate: {public_url(f'/admin/itembank/pack/{pack_id}/change/')}\n"
    )
    try:
        send_mass_mail([(f"The pool of {pack_id} cannot rotate", text, None, [address]) for address in sorted(staff)])
    except OSError:
        pack.update(told_cannot_rotate=False)
        raise
