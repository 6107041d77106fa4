from django.contrib.auth.management.commands import createsuperuser

from aioq_common.commands import SiteCommand


class Command(SiteCommand, createsuperuser.Command):
    may_create = True
