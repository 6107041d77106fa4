"""Rotating every pool, and telling staff of those that cannot rotate."""

from django.core.mail import send_mass_mail
from django.db.models import Q

from evaluation.exposure import tally_exposure
from itembank.models import Pack
from itembank.retirement import rotate_pool
from operators.models import User
from registry.links import public_url


def rotate_all(actor: str) -> list[str]:
    """Returns a line for each pack that changed or is stuck."""
    tally_exposure()
    rotations = {pk: rotate_pool(pk, actor) for pk in Pack.objects.exclude(epoch=None).values_list("pk", flat=True)}
    for pack_id, rotation in rotations.items():
        _notify(pack_id, rotation.stuck)
    return [
        f"{pack_id}: replaced {replaced}; {stuck} overdue with no replacement in the reserve."
        for pack_id, (replaced, stuck) in rotations.items()
        if replaced or stuck
    ] or ["No variant can rotate now."]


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
