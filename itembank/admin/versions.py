"""A pack's versions: their provisions and their Gate A sets."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.validators import URLValidator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.text import Truncator

from aioq.formats.bank_files import MAX_PROVISIONS, MappingEntry, article_key, parse
from aioq.scoring.vocabulary import CODES, LAYER_NAMES, NAMES
from aioq_common.admin.base import actor, admin_url
from aioq_common.admin.posts import fingerprint
from itembank.admin.base import LANGUAGES, CodePicker, PackLockingAdmin, in_their_order
from itembank.locks import lock_pack
from itembank.models import BankItem, Gate, PackVersion, Provision, in_english
from itembank.provisions import move_items, removal_problems, renaming_problems
from itembank.publishing.epochs import publish_deprecation
from itembank.publishing.versions import choose_gate_a, copy_version

# The keys of a pack file's `sourceNorm`.
CITATION = ("title", "publisher", "version", "url")


def _published(version: PackVersion | None) -> bool:
    return bool(version and version.pk and version.epochs.exists())


class ProvisionForm(forms.ModelForm):
    v, e, s = (CodePicker(layer, f"Prevailing {LAYER_NAMES[layer]}") for layer in CODES)

    class Meta:
        widgets = {"summary": forms.Textarea({"rows": 3})}
        help_texts = {"article": "Its short label, such as Art. 9.", "summary": "What it asks for. This is public."}

    def clean(self) -> None:
        values = self.cleaned_data
        if self.errors:
            return
        entry, problems = parse(MappingEntry, {name: values[name] for name in ("article", "summary")})
        for field, message in problems:
            self.add_error(field or None, message)
        if entry:
            values["article"] = entry.article
            values |= {layer: in_their_order(values[layer], getattr(self.instance, layer)) for layer in CODES}


class ProvisionFormSet(forms.BaseInlineFormSet):
    def clean(self) -> None:
        kept = [form.cleaned_data for form in self.forms if form.is_valid() and not form.cleaned_data.get("DELETE")]
        keys = [article_key(values["article"]) for values in kept if values]
        if len(set(keys)) < len(keys):
            raise forms.ValidationError("Two provisions have the same article.")
        if not any(self.errors) and not 0 < len(keys) <= MAX_PROVISIONS:
            raise forms.ValidationError(f"A version needs 1 to {MAX_PROVISIONS} provisions.")
        if self.instance.pk and not any(self.errors):
            before = {form.initial["article"] for form in self.initial_forms}
            removed = before - {values["article"] for values in kept if values} - self.renamed().keys()
            problems = [*renaming_problems(self.instance, self.renamed()), *removal_problems(self.instance, removed)]
            if problems:
                raise forms.ValidationError(list(map(str, problems)))

    def renamed(self) -> dict[str, str]:
        """The new label of each provision that stays and has one, by its old label."""
        staying = [form for form in self.initial_forms if not form.cleaned_data.get("DELETE")]
        labels = {form.initial["article"]: form.cleaned_data["article"] for form in staying}
        return {old: new for old, new in labels.items() if old != new}

    def save(self, commit: bool = True) -> Any:
        # Rows are saved one by one, so an article that passes to another row has to be freed first.
        for form in self.initial_forms:
            if form.has_changed():
                Provision.objects.filter(pk=form.instance.pk).update(article=f" {form.instance.pk}")
        return super().save(commit)


class ProvisionInline(admin.StackedInline):
    model, form, formset = Provision, ProvisionForm, ProvisionFormSet
    fieldsets = (
        (None, {"fields": ["article", "summary"]}),
        ("Codes for the pack's guide (optional)", {"fields": list(CODES), "classes": ["collapse"]}),
    )

    def get_extra(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> int:
        return 0 if obj else 1


def _line(label: str, help_text: str = "", required: bool = False, **options: Any) -> forms.CharField:
    widget = forms.TextInput({"class": "vTextField"})
    return forms.CharField(label=label, help_text=help_text, required=required, widget=widget, **options)


class VersionForm(forms.ModelForm):
    name_en = _line("Name (English)", max_length=300, required=True)
    name_ko = _line("Name (Korean)", max_length=300)
    standard_title = _line("Standard", "The title of the text that the provisions come from. The pack's page cites it.")
    standard_publisher = _line("Its publisher")
    standard_version = _line("Its edition", "Such as a date, or a number in an official journal.")
    standard_url = _line("Its web address", validators=[URLValidator(["http", "https"])])

    class Meta:
        widgets = {name: forms.Textarea({"rows": 3}) for name in ("measurement_scope", "attribution")}
        help_texts = {
            "version": "Such as 1.0. The highest version that is not deprecated is the one that gets published.",
            "status": "How settled this reading of the norm is. Reports sign it, and “deprecated” at once.",
            "measurement_scope": "What a score does and does not show. Reports sign it.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial.update({f"name_{tag}": text for tag, text in (self.instance.name or {}).items()})
        self.initial.update({f"standard_{part}": self.instance.standard.get(part) for part in CITATION})

    def clean(self) -> None:
        values = self.cleaned_data
        if pack_id := values["pack"].pk if "pack" in values else self.instance.pack_id:
            others = lock_pack(pack_id).versions.exclude(pk=self.instance.pk)
            if others.filter(version=values.get("version", "")).exists():
                self.add_error("version", "The pack already has this version.")
        names = (self.instance.name or {}) | {tag: values.get(f"name_{tag}") for tag in LANGUAGES}
        self.instance.name = {tag: text for tag, text in names.items() if text}
        if cited := {
            part: values.get(f"standard_{part}") for part in CITATION if f"standard_{part}" in self.changed_data
        }:
            standard = {part: text for part, text in (self.instance.standard | cited).items() if text}
            if standard and "title" not in standard:
                self.add_error("standard_title", "Give the standard's title too.")
            extra = {key: value for key, value in self.instance.extra.items() if key != "sourceNorm"}
            self.instance.extra = extra | ({"sourceNorm": standard} if standard else {})


class NumberForm(forms.Form):
    version = PackVersion._meta.get_field("version").formfield(
        label="New version", validators=PackVersion._meta.get_field("version").validators
    )


class _ItemBoxes(forms.ModelMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def label_from_instance(self, item: BankItem) -> str:
        return f"{item} ({item.status}, {item.article}): {Truncator(in_english(item.scenario)[:120]).chars(90)}"


@admin.register(PackVersion)
class PackVersionAdmin(PackLockingAdmin):
    introduction = "A version holds a pack's provisions and its Gate A set. Its provisions are fixed once published."
    form = VersionForm
    fields = (
        "pack",
        "version",
        "name_en",
        "name_ko",
        *(f"standard_{part}" for part in CITATION),
        "status",
        "measurement_scope",
        "attribution",
        "public",
    )
    list_display = ("__str__", "title", "status", "public")
    list_filter = ("pack",)
    ordering = ("pack", "-pk")
    actions = None

    @admin.display(description="name")
    def title(self, version: PackVersion) -> str:
        return in_english(version.name)

    def get_readonly_fields(self, request: HttpRequest, obj: PackVersion | None = None) -> tuple[str, ...]:
        return ("pack", "version", "public") if _published(obj) else ("pack",) if obj else ()

    def get_inlines(self, request: HttpRequest, obj: PackVersion | None) -> list[Any]:
        return [] if _published(obj) else [ProvisionInline]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "pack":
            return db_field.formfield()
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def has_delete_permission(self, request: HttpRequest, obj: PackVersion | None = None) -> bool:
        return super().has_delete_permission(request) and not _published(obj)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        context["show_save_and_add_another"] = False
        if _published(version := context["original"]):
            context["fixed_provisions"] = [
                (provision, [f"{code} ({NAMES[code]})" for layer in CODES for code in getattr(provision, layer)])
                for provision in version.provisions.all()
            ]
        return super().render_change_form(request, context, *args, **kwargs)

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        super().save_formset(request, form, formset, change)
        if (renamed := formset.renamed()) and (moved := move_items(form.instance, renamed, actor(request))):
            messages.success(request, f"Unpublished items moved to their provision's new label: {moved}.")

    def save_model(self, request: HttpRequest, obj: PackVersion, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if epoch := publish_deprecation(lock_pack(obj.pack_id), actor(request)):
            messages.success(request, f"Published {epoch}. New reports say that {epoch.version} is deprecated.")

    def response_post_save_add(self, request: HttpRequest, obj: PackVersion) -> Any:
        return redirect(admin_url(obj.pack))

    response_post_save_change = response_post_save_add

    def extra_pages(self) -> list[URLPattern]:
        return [
            self.route("<object_id>/gate-a/", self.gate_a, "gate_a", "itembank.change_packversion"),
            self.route("<object_id>/copy/", self.copy, "copy", "itembank.add_packversion"),
        ]

    def gate_a(self, request: HttpRequest, version: PackVersion) -> HttpResponse:
        candidates: QuerySet[BankItem] = version.pack.items.filter(gate=Gate.A).order_by("bank_id")
        chosen = version.gate_a()

        class SetForm(forms.Form):
            items = _ItemBoxes(candidates, initial=chosen, required=False)

        def act(values: dict[str, Any]) -> str:
            choose_gate_a(version, [item.bank_id for item in values["items"]], actor(request))
            return f"The Gate A set of {version} has {len(values['items'])} items. Publish to put it into use."

        note = (
            "Every paper holds all of the ticked items; 12 is usual. To swap one, untick it and tick its replacement. "
            "Nothing changes for operators until you publish, which retires the items that were taken out. "
            f"The stored set is: {', '.join(map(str, chosen)) or 'empty'}."
        )
        title, back = f"Gate A set of {version}", admin_url(version.pack)
        return self.ask(
            request, title, act, form=SetForm, back=back, note=note, button="Save the set", shown=fingerprint(chosen)
        )

    def copy(self, request: HttpRequest, version: PackVersion) -> HttpResponse:
        def act(values: dict[str, Any]) -> str:
            copy = copy_version(version, values["version"], actor(request))
            return f"Added {copy}. It can be edited until it is published."

        note = "The copy has the same provisions and Gate A set. Scores under different versions are not comparable."
        title, back = f"Copy {version} as a new version", admin_url(version.pack)
        return self.ask(request, title, act, form=NumberForm, back=back, note=note, button="Copy")
