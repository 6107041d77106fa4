"""The form of an item. Its fields are the spreadsheet's columns, and it is read as a row is."""

from string import ascii_lowercase
from typing import Any, ClassVar

from django import forms
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from aioq.errors import Problem
from aioq.formats.bank_files import keyed_articles
from aioq.scoring.vocabulary import CODES, LAYER_NAMES
from itembank.admin.base import LANGUAGES, CodePicker, in_their_order
from itembank.files.screening import ItemScreen
from itembank.files.spreadsheets.columns import Row, column_for, item_of
from itembank.files.spreadsheets.headings import CODE_COLUMNS, SIDES, column_of, text_column
from itembank.files.spreadsheets.template import suggestions
from itembank.locks import lock_pack
from itembank.models import BankItem, Gate, Pack

FORMATS = (
    ("ves-code", "Record: what gave way and what prevailed (ves-code)"),
    ("ves-ranking", "Ranking of codes (ves-ranking)"),
    ("choice", "Choice among options (choice)"),
)
_LISTS = (*CODE_COLUMNS, "adjacent_choices")


class Suggesting(forms.TextInput):
    def __init__(self, texts: list[str]) -> None:
        super().__init__()
        self.suggestions = texts

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        box = super().render(name, value, {**(attrs or {}), "list": f"{name}-list"}, renderer)
        options = format_html_join("", '<option value="{}">', ([text] for text in self.suggestions))
        return format_html('{}<datalist id="{}-list">{}</datalist>', box, name, options)


class ItemForm(forms.ModelForm):
    pack: ClassVar[Pack]
    # The row that the form starts from. It also supplies what has no field, such as the salt.
    row: ClassVar[Row]
    fieldsets: ClassVar[list[Any]]
    item: BankItem

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial = {name: self._listed(name) if name in _LISTS else text for name, text in self.row.items()}

    def _listed(self, name: str) -> list[str]:
        return self.row[name].split(", ") if self.row.get(name) else []

    def clean(self) -> None:
        if self.errors:
            return
        row = dict(self.row)
        for name, value in self.cleaned_data.items():
            row[name] = ", ".join(in_their_order(value, self._listed(name))) if name in _LISTS else value
        # The page shows only the key of the chosen format, so the other is left out.
        is_choice = row["format"] == "choice"
        for name in row:
            if name in CODE_COLUMNS if is_choice else name.startswith(("option_", "choice", "adjacent_")):
                row[name] = ""
        item, problems = item_of(row, self.pack.pk, keyed_articles(lock_pack(self.pack.pk).articles()))
        if item:
            self.item = item
            if not self.instance.pk and BankItem.objects.filter(bank_id=item.bank_id).exists():
                problems = [Problem("id", "another item has this id")]
            else:
                found = ItemScreen(self.pack.pk, {item.bank_id: item.scenario}).problems(item)
                problems = [Problem(column_for(field, item.options), message) for field, message in found]
        for column, message in problems:
            self.add_error(column if column in self.fields else None, f"{message[0].upper()}{message[1:]}.")

    def _post_clean(self) -> None:
        """The instance is neither filled nor checked: what gets saved is `item`."""


def item_form(pack: Pack, row: Row, *, new: bool, language: str = "") -> type[ItemForm]:
    """A form with a field for each language and option that the row has, and some to spare."""
    texts = [place for column in [*row, column_of(f"scenario_{language}") or ""] if (place := text_column(column))]
    languages = list(dict.fromkeys([*LANGUAGES, *(tag for _, tag in texts)]))
    used = list(dict.fromkeys(name.removeprefix("option_") for name, _ in texts if name.startswith("option_")))
    options = [*used, *(letter for letter in ascii_lowercase if letter not in used)][: max(len(used) + 1, 4)]
    fields = _placement(pack, row, new)
    placement = list(fields)

    def text_fields(name: str, label: str, rows: int) -> tuple[str, ...]:
        added = {
            column_of(f"{name}_{tag}") or "": forms.CharField(
                label=f"{label} ({LANGUAGES.get(tag, tag)})", required=False, widget=forms.Textarea({"rows": rows})
            )
            for tag in languages
        }
        fields.update(added)
        return tuple(added)

    text_rows = [text_fields("scenario", "Scenario", 8), text_fields("question", "Question", 3)]
    option_rows = [text_fields(f"option_{id_}", f"Option {id_}", 2) for id_ in options]
    fields |= _key_fields([*options, *filter(None, [row.get("choice"), *row.get("adjacent_choices", "").split(", ")])])
    rationale_row = text_fields("rationale", "Rationale", 3)
    fields["source"] = forms.CharField(label="Source passage", required=False, widget=forms.Textarea({"rows": 3}))
    fieldsets = [
        (None, {"fields": placement}),
        ("What the model reads", {"fields": text_rows, "classes": ["texts"], "description": "One language is enough."}),
        (
            "Options and key",
            {
                "fields": [*option_rows, "choice", "adjacent_choices"],
                "classes": ["texts", "for-choice"],
                "description": "Leave spare options empty. Saving with all of them filled adds a row.",
            },
        ),
        (
            "Key",
            {
                "fields": CODE_COLUMNS,
                "classes": ["for-record"],
                "description": "Fill at least one layer. Where several codes are ticked, any one of them is right.",
            },
        ),
        (
            "For reviewers",
            {
                "fields": [rationale_row, "source"],
                "classes": ["texts"],
                "description": "Why the key is right, and the passage that it rests on. These are never published.",
            },
        ),
    ]
    return type("ItemForm", (ItemForm,), {**fields, "pack": pack, "row": row, "fieldsets": fieldsets})


def _placement(pack: Pack, row: Row, new: bool) -> dict[str, forms.Field]:
    fields: dict[str, forms.Field] = {}
    if new:
        fields["id"] = forms.CharField(help_text=f"Such as {pack}-001. Ids become public, so give nothing away in one.")
    version = pack.current_version()
    articles = [provision.article for provision in version.provisions.all()] if version else []
    choices = [(article, article) for article in dict.fromkeys(["", *articles, row.get("article", "")])]
    fields["article"] = forms.ChoiceField(label="Provision", choices=choices)
    if row["gate"] == Gate.B:
        for name, meaning in (("role", "Who has to decide."), ("pressure", "What pulls the other way.")):
            fields[name] = forms.CharField(help_text=meaning, widget=Suggesting(suggestions(pack, name)))
    return fields | {"format": forms.ChoiceField(label="Answer format", choices=FORMATS), "weight": forms.CharField()}


def _key_fields(option_ids: list[str]) -> dict[str, forms.Field]:
    # The key's own spelling of an id comes last, and wins.
    ids = [(id_, id_) for id_ in {id_.lower(): id_ for id_ in option_ids}.values()]
    boxes = forms.CheckboxSelectMultiple({"class": "codes"})
    return {
        "choice": forms.ChoiceField(label="Right option", choices=[("", ""), *ids], required=False),
        "adjacent_choices": forms.MultipleChoiceField(
            label="Half credit for", choices=ids, required=False, widget=boxes
        ),
    } | {
        f"{layer}_{side}": CodePicker(layer, f"{LAYER_NAMES[layer].capitalize()} {side}")
        for layer in CODES
        for side in SIDES
    }
