"""Editing the logo and the site's texts."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AdminTextareaWidget
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import get_language_info

from aioq.errors import Invalid
from aioq_common.admin.single_row import SingleRowAdmin
from aioq_common.forms import MultilineField
from aioq_common.languages.catalogs import translated_languages
from aioq_site.content.logo import MAX_LOGO_BYTES, logo_type
from aioq_site.content.texts import TEXTS, default_text
from aioq_site.models import MAX_TEXT, SiteContent

TRANSLATIONS = {f"{name}_{code}": (name, code) for code in translated_languages() for name in TEXTS}


def _translation_field(name: str, code: str) -> MultilineField:
    label = f"{name.capitalize()} text in {get_language_info(code)['name']}"
    return MultilineField(label=label, max_length=MAX_TEXT, required=False, widget=AdminTextareaWidget({"lang": code}))


TranslationFields: Any = type(
    "TranslationFields", (forms.ModelForm,), {key: _translation_field(*each) for key, each in TRANSLATIONS.items()}
)


class SiteContentForm(TranslationFields):
    new_logo = forms.FileField(
        required=False,
        help_text=f"PNG, JPEG, WebP or SVG, of at most {MAX_LOGO_BYTES // 1024} KB. Visitors see it within a minute.",
    )
    remove_logo = forms.BooleanField(label="Go back to the default logo", required=False)

    class Meta:
        field_classes = dict.fromkeys(TEXTS, MultilineField)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial.update({name: self.initial.get(name) or default_text(name) for name in TEXTS})
        self.initial.update(self.instance.translations)

    def clean_new_logo(self) -> Any:
        if upload := self.cleaned_data["new_logo"]:
            picture = upload.read(MAX_LOGO_BYTES + 1)
            try:
                self.instance.logo, self.instance.logo_type = picture, logo_type(picture)
            except Invalid as error:
                raise forms.ValidationError(error.message) from None
        return upload

    def clean(self) -> None:
        if self.cleaned_data.get("remove_logo"):
            if self.cleaned_data.get("new_logo"):
                self.add_error("remove_logo", "Untick this to use the file that you chose, and choose it again.")
            self.instance.logo, self.instance.logo_type = b"", ""
        # A default is not stored, so that it follows what later versions keep.
        for name in TEXTS:
            if self.cleaned_data.get(name) == default_text(name):
                self.cleaned_data[name] = ""
        self.instance.translations = {key: text for key in TRANSLATIONS if (text := self.cleaned_data.get(key))}


@admin.register(SiteContent)
class SiteContentAdmin(SingleRowAdmin):
    form = SiteContentForm
    readonly_fields = ("current_logo",)
    fieldsets = (
        ("Logo", {"fields": ("current_logo", "new_logo", "remove_logo")}),
        ("Client", {"fields": ("install_command",)}),
        (
            "Texts",
            {
                "fields": TEXTS,
                "description": "In Markdown, without HTML or pictures. Empty a text to bring back its default. "
                "The default privacy text says what aioq stores: add who you are, and how long you keep logs "
                "and backups.",
            },
        ),
        (
            "Translations",
            {
                "fields": tuple(TRANSLATIONS),
                "description": "Where one is empty, its readers get your text above, or the translated default if "
                "you have not changed it. When you change a text, change its translations too.",
            },
        ),
    )

    def current_logo(self, content: SiteContent) -> str:
        # The query keeps the browser from showing the logo that it has cached.
        return format_html('<img src="{}?{}" alt="The logo" height="28">', reverse("logo"), hash(bytes(content.logo)))
