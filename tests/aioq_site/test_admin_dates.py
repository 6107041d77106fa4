import re

from aioq_site.contact.queue import mark_handled, receive, waiting
from operators.blocks import block
from registry.withdrawal import withdraw_record
from tests.support.clients import command
from tests.support.staff import PACK, RECORDS, page_of, text_of

ANY_DATE = re.compile(r"\d{4}-\d\d-\d\d(?: \d\d:[\d:]+)?(?: UTC)*|[A-Z][a-z]+\.? \d\d?, \d{4}")


def test_the_admin_writes_every_time_in_one_way(demo, superuser):
    record = withdraw_record(demo.report()["certId"], "A mistake.", "test")
    command("retire_items", "secret-000")
    block("someone@example.org", "", "test")
    receive("Hello.", "", "")
    mark_handled(waiting(), "test")
    lists = ("evaluation/attempt", "itembank/epoch", "operators/block", "operators/event", "aioq_site/message")
    pages = [RECORDS, f"{RECORDS}{record.pk}/change/", page_of("secret-000"), page_of("secret-001"), f"{PACK}/history/"]
    for path in (*pages, *(f"/admin/{name}/" for name in lists)):
        dates = ANY_DATE.findall(text_of(superuser.client.get(path)))
        assert {re.sub(r"\d", "0", date) for date in dates} == {"0000-00-00 00:00 UTC"}, path
