"""The tables of the admin and the periodic tasks. They were released in the operators app, and keep its label."""

from django.db import models
from django.utils import timezone


class Event(models.Model):
    """A change of state: who made it, and when."""

    at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=254)
    action = models.CharField(max_length=40)
    subject = models.CharField(max_length=200, db_index=True)
    detail = models.TextField(blank=True)

    class Meta:
        app_label = "operators"

    def __str__(self) -> str:
        return f"{self.action} {self.subject}"


class SentForm(models.Model):
    """An admin form that was carried out, and its answer, for when the same form comes again."""

    fingerprint = models.CharField(primary_key=True, max_length=64)
    at = models.DateTimeField(default=timezone.now)
    location = models.TextField()
    message_html = models.TextField()

    class Meta:
        app_label = "operators"

    def __str__(self) -> str:
        return self.fingerprint


class TaskRun(models.Model):
    """When a periodic task last finished, and what it did."""

    FAILED = "Failed"

    name = models.CharField(primary_key=True, max_length=80)
    finished_at = models.DateTimeField()
    outcome = models.TextField(blank=True)

    class Meta:
        app_label = "operators"

    def __str__(self) -> str:
        return self.name

    @property
    def failed(self) -> bool:
        return self.outcome.startswith(self.FAILED)
