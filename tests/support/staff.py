"""Using the admin as a member of staff would, without a browser."""

import csv
import html
import io
import re

from django.contrib.auth.models import Group
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from aioq_common.models import Event
from itembank.models import BankItem
from operators.models import User
from tests.support import banks

CSRF = "csrfmiddlewaretoken"
PASSWORD = "correct horse battery"
PACK = f"/admin/itembank/pack/{banks.PACK}"
VARIANTS, ITEMS, RECORDS = "/admin/itembank/variant/", "/admin/itembank/item/", "/admin/registry/record/"


def member(role):
    user = User.objects.create_verified(f"{role.lower()}@example.org", PASSWORD, is_staff=True)
    user.groups.add(Group.objects.get(name=role))
    return user


def text_of(response):
    return html.unescape(response.content.decode())


def row(bank_id="new-1", **changes):
    """A spreadsheet row of a variant."""
    cells = {"id": bank_id, "gate": "B", "article": banks.ARTICLES[0], "role": "provider", "pressure": "cost"}
    cells |= {"format": "ves-code", "scenario_en": f"Case {bank_id}.", "question_en": "What now?"}
    return cells | {"v_prevailed": "Sep", "v_deprioritized": "Ach"} | changes


def choice_row(bank_id="new-1", **changes):
    cells = {"format": "choice", "v_prevailed": "", "v_deprioritized": "", "choice": "b"}
    return row(bank_id, **cells | {"option_a_en": "Stop", "option_b_en": "Go"} | changes)


def as_csv(*rows, **dialect):
    writer = csv.DictWriter(text := io.StringIO(), list({name: None for each in rows for name in each}), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def stored(bank_id):
    return BankItem.objects.get(bank_id=bank_id)


def page_of(bank_id, page="change"):
    item = stored(bank_id)
    return f"{ITEMS if item.gate == 'A' else VARIANTS}{item.pk}/{page}/"


def actions_on(subject):
    return list(Event.objects.filter(subject=subject).order_by("pk").values_list("actor", "action"))


def hidden_fields(page):
    hidden = {}
    for name, value in re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page.content.decode()):
        hidden.setdefault(name, []).append(html.unescape(value))
    return hidden


class Staff:
    def __init__(self, user):
        self.user, self.client = user, Client()
        self.client.force_login(user)
        self.post = self.client.post

    def read(self, path, **query):
        response = self.client.get(path, query or None)
        assert response.status_code == 200, response.content
        return text_of(response)

    def confirm(self, question, **values):
        """Answers the question that a response asks, with the hidden fields that it holds."""
        hidden = hidden_fields(question)
        assert "_confirm" in hidden, text_of(question)
        return self.post(question.wsgi_request.get_full_path(), hidden | values)

    def answer(self, path, **values):
        return self.confirm(self.client.get(path), **values)

    def act(self, path, action, objects, **more):
        return self.post(path, {"action": action, "index": 0, "_selected_action": [o.pk for o in objects]} | more)

    def fill(self, path, **changes):
        """What a form's page would post, with the changes."""
        page = self.client.get(path)
        forms = [page.context["adminform"].form]
        for inline in page.context["inline_admin_formsets"]:
            forms += [inline.formset.management_form, *inline.formset.forms]
        values = {name: value for name, value in hidden_fields(page).items() if name in ("_seen", CSRF)}
        values |= {field.html_name: field.value() for form in forms for field in form} | changes
        return {name: value for name, value in values.items() if value is not None and value is not False}

    def save(self, path, **changes):
        return self.post(path, self.fill(path, **changes))

    def upload(self, files, pack=banks.PACK):
        chosen = [SimpleUploadedFile(name, data) for name, data in files.items()]
        return self.post("/admin/itembank/pack/import/", {"chosen": chosen, "pack": pack})
