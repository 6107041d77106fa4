from typing import Any

import polib
from django.core.management.base import BaseCommand

from aioq_common.languages.catalogs import catalog_path, translated_languages


class Command(BaseCommand):
    help = "In a checkout: brings each language's catalog in line with the source, and counts what needs translating."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> None:
        from aioq_site.content.extraction import extracted_catalog

        messages = extracted_catalog()
        for language in translated_languages():
            catalog = polib.pofile(str(path := catalog_path(language)), wrapwidth=0)
            catalog.merge(messages)
            catalog.sort(key=lambda entry: (entry.obsolete, entry.occurrences[:1]))
            catalog.save()
            missing, unused = len(catalog.untranslated_entries()), len(catalog.obsolete_entries())
            self.stdout.write(f"{path}: {missing} to translate, and {unused} at its end to delete.")
