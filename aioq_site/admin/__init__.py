"""The admin's pages for the site's texts, for visitors' messages and for erasing people."""

from aioq_site.admin import content, messages, people  # noqa: F401
