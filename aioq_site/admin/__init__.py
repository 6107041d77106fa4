"""The admin's pages for the site's texts and for visitors' messages."""

from aioq_site.admin import content, messages  # noqa: F401
