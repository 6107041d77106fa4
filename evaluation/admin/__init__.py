"""The admin's pages for attempts, statistics and reference bands, and its roles, which span every app."""

from django.apps import apps
from django.db.models.signals import post_migrate

from evaluation.admin import attempts, references, statistics  # noqa: F401
from evaluation.admin.roles import create_roles

post_migrate.connect(create_roles, sender=apps.get_app_config("evaluation"))
