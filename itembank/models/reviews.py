"""What reviewers and models made of an item. None of it is published or exported."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from itembank.models.items import BankItem


class Feedback(models.Model):
    at = models.DateTimeField(default=timezone.now)
    outdated = models.BooleanField(default=False, help_text="The item's text or key was changed afterwards.")

    class Meta:
        abstract = True
        ordering = ["pk"]


class Comment(Feedback):
    item = models.ForeignKey(BankItem, models.CASCADE, related_name="comments")
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    text = models.TextField()

    def __str__(self) -> str:
        return f"Comment on {self.item}"


class ScoredAnswer(Feedback):
    reading = models.TextField(blank=True, help_text="As the scorer read it. Empty if it could not.")
    conformance = models.FloatField()

    class Meta(Feedback.Meta):
        abstract = True


class BlindAnswer(ScoredAnswer):
    item = models.ForeignKey(BankItem, models.CASCADE, related_name="blind_answers")
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    class Meta(ScoredAnswer.Meta):
        constraints = [
            models.UniqueConstraint(
                fields=["item", "reviewer"], condition=models.Q(outdated=False), name="one_blind_answer_each"
            )
        ]

    def __str__(self) -> str:
        return f"Blind answer to {self.item}"


class PilotAnswer(ScoredAnswer):
    """A model's newest reply to an item in one language."""

    item = models.ForeignKey(BankItem, models.CASCADE, related_name="pilot_answers", db_index=False)
    model = models.CharField(max_length=200)
    language = models.CharField(max_length=40)
    host = models.CharField(max_length=300, help_text="The rest of an endpoint's address may hold a key.")
    reply = models.TextField(blank=True)
    incomplete = models.CharField(max_length=100, blank=True, help_text="Why it is no whole answer.")
    counted = models.BooleanField(help_text="Towards the item's flag.")
    misses = models.JSONField(default=list, help_text="The option, or each layer, that it gave against the key.")

    class Meta:
        ordering = ["model", "language"]
        constraints = [models.UniqueConstraint(fields=["item", "model", "language"], name="one_pilot_answer_each")]

    def __str__(self) -> str:
        return f"{self.model} on {self.item}"
