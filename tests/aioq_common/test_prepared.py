from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from aioq_common.models import Event, TaskRun
from aioq_common.prepared import ListParameter, Parameter, Prepared, in_bulk, insert
from evaluation.models import ReferenceRevision

pytestmark = pytest.mark.django_db

AWKWARD = ["100%", "%s", "%%", "$1", "?", "it's", '"', "\\", "a,b", "{}", "서울", ""]


def events(subjects, **fields):
    return [Event(actor="test", action="add", subject=subject, **fields) for subject in subjects]


def subjects(**filters):
    return Event.objects.filter(**filters).order_by("pk").values_list("subject")


def test_a_query_is_built_once_and_reads_the_rows_of_each_call():
    builds = []
    query = Prepared(lambda: builds.append(1) or subjects(subject=Parameter("subject")))
    assert query(subject="a") == []
    Event.objects.bulk_create(events("ab"))
    assert (query(subject="a"), query(subject="b"), builds) == ([("a",)], [("b",)], [1])


@pytest.mark.parametrize("replan", [False, True])
@pytest.mark.parametrize("text", AWKWARD)
def test_text_stays_text_as_a_constant_and_as_a_parameter(text, replan):
    Event.objects.bulk_create(events(AWKWARD))
    constant = Prepared(lambda: subjects(subject=text, actor=Parameter("actor")), replan=replan)
    parameter = Prepared(lambda: subjects(subject=Parameter("subject")), replan=replan)
    assert constant(actor="test") == parameter(subject=text) == [(text,)]


@pytest.mark.parametrize("wanted", [[], ["a,b"], AWKWARD, [*map(str, range(2000)), "%s"]])
def test_a_list_of_any_length_matches_as_in_the_orm(wanted):
    Event.objects.bulk_create(events(AWKWARD))
    query = Prepared(lambda: subjects(subject__in=ListParameter("subjects", "text")))
    assert query(subjects=wanted) == list(subjects(subject__in=wanted))


def test_times_go_in_and_come_out_as_in_the_orm():
    now = timezone.now()
    Event.objects.bulk_create(events("a", at=now))
    query = Prepared(lambda: Event.objects.filter(at__gt=Parameter("after")).values_list("at"))
    assert [at for (at,) in query(after=now - timedelta(microseconds=1))] == [now]
    assert query(after=now) == []


def test_in_bulk_gives_the_rows_that_the_manager_does():
    keys = [event.pk for event in Event.objects.bulk_create(events("abc"))][1:]
    found = in_bulk(Event, [*keys, 2**62])
    assert found == Event.objects.in_bulk(keys)
    assert ([found[key].subject for key in keys], in_bulk(Event, [])) == (["b", "c"], {})


@pytest.mark.parametrize("count", [0, 1, 60, 61, 500])
def test_inserts_store_every_row_of_each_table(count):
    names = [f"{number}%s" for number in range(count)]
    insert(events(names))
    insert([TaskRun("task", timezone.now())])
    assert sorted(subjects()) == sorted((name,) for name in names)
    assert TaskRun.objects.get().name == "task"


def test_an_insert_fills_fields_as_the_orm_does():
    insert([row := ReferenceRevision(sha256="0" * 64, body="{}")])
    assert row.created_at
    assert ReferenceRevision.objects.get().created_at == row.created_at


def test_rows_of_one_table_share_a_statement():
    with CaptureQueriesContext(connection) as queries:
        insert(events("abc"))
    assert len(queries) == 1
