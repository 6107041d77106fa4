"""Searching the whole database for a text."""

from django.contrib.sessions.models import Session
from django.db import connection


def tables_holding(text):
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            cells = [bytes(cell) if isinstance(cell, memoryview) else cell for row in cursor for cell in row]
            if text.lower() in str(cells).lower():
                found.add(table)
    if any(text.lower() in str(session.get_decoded()).lower() for session in Session.objects.all()):
        found.add("django_session")
    return found
