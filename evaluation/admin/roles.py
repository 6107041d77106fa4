"""The Curators, Moderators and Editors groups, and what each may do."""

from typing import Any

from django.apps import apps
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission
from django.db import connections

_BOTH = ("registry.view_record", "evaluation.view_attempt", "operators.view_taskrun")
ROLES = {
    "Curators": (
        *_BOTH,
        *(
            f"itembank.{verb}_{model}"
            for verb in ("view", "add", "change", "delete")
            for model in ("pack", "packversion", "provision", "item", "variant")
        ),
        "itembank.publish_pack",
        "itembank.view_epoch",
        "evaluation.view_itemstatistics",
        "evaluation.view_referencerevision",
        "evaluation.add_referencerevision",
        # Events name variants.
        "operators.view_event",
    ),
    "Moderators": (
        *_BOTH,
        "registry.withdraw_record",
        *(f"operators.{verb}_block" for verb in ("view", "add", "delete")),
        "operators.view_domain",
        "operators.change_domain",
        "operators.change_measuringpolicy",
        "aioq_site.view_message",
        "aioq_site.change_message",
    ),
    # Apart from the others, since visitors run the install line that an editor writes.
    "Editors": ("aioq_site.change_sitecontent",),
}


def create_roles(using: str, **kwargs: Any) -> None:
    if Group._meta.db_table not in connections[using].introspection.table_names():
        return
    # Django makes each app's permissions in turn, and the turn of some is still to come.
    for label in ("operators", "registry", "itembank", "evaluation", "aioq_site"):
        create_permissions(apps.get_app_config(label), verbosity=0, using=using)
    permissions = Permission.objects.using(using).select_related("content_type")
    by_name = {f"{p.content_type.app_label}.{p.codename}": p for p in permissions}
    for name, granted in ROLES.items():
        Group.objects.using(using).get_or_create(name=name)[0].permissions.set(by_name[each] for each in granted)
