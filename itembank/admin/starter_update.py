"""The offer of the newer starter pack: a preview, and one action that imports and publishes it."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from aioq.formats.canonical import jcs_sha256
from aioq_common.admin.base import SiteAdmin, actor, admin_url
from itembank import starter
from itembank.admin.base import rehearse
from itembank.files.starter_update import update_offered, update_starter
from itembank.models import Pack


def starter_update_page(admin: SiteAdmin, request: HttpRequest, pack: Pack) -> HttpResponse:
    title, back = f"Take starter pack {starter.VERSION}", admin_url(pack)
    if not update_offered(pack):
        note = f"This is only for a pack that holds starter {starter.EARLIER_VERSION}, and no other version or pool."
        return admin.page(request, "admin/step.html", title, note=note, back=back)
    plan, epoch = rehearse(lambda: update_starter(actor(request)))
    consequences = list(epoch.consequences) if epoch else []

    def act(values: dict[str, Any]) -> str:
        _, published = update_starter(actor(request))
        if published is None:
            return f"Imported {plan.version}. It is not published yet: see the steps below."
        return " ".join([f"Published {published.summary()}.", *published.consequences])

    return admin.ask(
        request,
        title,
        act,
        back=back,
        template="admin/itembank/starter_update.html",
        shown=jcs_sha256([str(pack.epoch), plan.changes, consequences, bool(epoch)]),
        button="Import and publish" if epoch else "Import",
        pack=pack,
        plan=plan,
        consequences=consequences,
    )
