"""Rotating every pool, and telling staff of those that cannot rotate."""

from aioq.errors import Invalid, Problem
from aioq_common.mail import send_to_staff, staff_with
from evaluation.statistics.exposure import tally_exposure
from itembank.models import Pack
from itembank.publishing.retirement import rotate_pool


def rotate_all(actor: str, *, by_age: bool = True) -> list[str]:
    """Returns a line for each pack that changed or is stuck. A pack that is refused does not hold up the others."""
    tally_exposure()
    rotations, refusals = {}, []
    for pack_id in Pack.objects.exclude(epoch=None).values_list("pk", flat=True):
        try:
            rotations[pack_id] = rotate_pool(pack_id, actor, by_age=by_age)
        except Invalid as refusal:
            refusals.append(Problem("", refusal.message))
    lines = [
        f"{pack_id}: replaced {replaced}; {stuck} overdue with no replacement in the reserve."
        for pack_id, (replaced, stuck) in rotations.items()
        if replaced or stuck
    ]
    for pack_id, rotation in rotations.items():
        # Without the old variants a pack may only seem free, and staff would be told again after every start.
        if (by_age or rotation.stuck) and not _notify(pack_id, rotation.stuck):
            lines.append(f"No mail has gone to the curators of {pack_id}: check the mail server.")
    if refusals:
        raise Invalid(" ".join([*lines, "Rotation was refused."]), refusals)
    return lines or ["No variant can rotate now."]


def _notify(pack_id: str, stuck: int) -> bool:
    """False if a mail is due and did not go. The next run then tries again."""
    pack = Pack.objects.filter(pk=pack_id)
    if not stuck:
        pack.filter(told_cannot_rotate=True).update(told_cannot_rotate=False)
        return True
    staff = staff_with("itembank.publish_pack")
    # The update is the claim: of two runs, one sends.
    if not staff or not pack.filter(told_cannot_rotate=False).update(told_cannot_rotate=True):
        return True
    if not (sent := send_to_staff("cannot_rotate", staff, pack=pack_id, stuck=stuck)):
        pack.update(told_cannot_rotate=False)
    return sent
