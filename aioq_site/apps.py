from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "aioq_site"
    verbose_name = "Site"
