"""One attempt, submitted from many threads at once."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connection
from django.test import Client

from registry.models import Leaf, Record
from tests.support.clients import Api


def assert_one_wins(submit, count):
    """`submit` sends the submission through the client that it is given."""
    barrier = Barrier(count)

    def send(_):
        barrier.wait()
        try:
            return submit(Api(Client()))
        finally:
            connection.close()

    with ThreadPoolExecutor(count) as pool:
        responses = sorted(pool.map(send, range(count)), key=lambda response: response.status_code)
    assert [response.status_code for response in responses] == [201] + [410] * (count - 1)
    assert all(response.json()["result"] == responses[0].json() for response in responses[1:])
    assert (Record.objects.count(), Leaf.objects.filter(kind="record").count()) == (1, 1)
