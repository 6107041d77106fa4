from django.db import models
from django.db.models import Q
from django.utils import timezone

MAX_TEXT = 50_000
MAX_MESSAGE = 5000


class SiteContent(models.Model):
    """What staff say about their registry. There is one row, or none. A blank text stands for the default one."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    logo = models.BinaryField(default=b"")
    logo_type = models.CharField(max_length=20, blank=True)
    install_command = models.CharField(
        max_length=500,
        blank=True,
        help_text="The line that installs the aioq command, such as: "
        "pip install git+https://git.example.org/aioq.git. Without one, visitors are told to ask you.",
    )
    home = models.TextField("home text", max_length=MAX_TEXT, blank=True)
    about = models.TextField(max_length=MAX_TEXT, blank=True)
    terms = models.TextField(max_length=MAX_TEXT, blank=True)
    privacy = models.TextField(max_length=MAX_TEXT, blank=True)
    # Those texts in other languages, under keys such as "home_ko".
    translations = models.JSONField(default=dict, editable=False)

    class Meta:
        verbose_name = verbose_name_plural = "logo and texts"
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_site_content")]

    def __str__(self) -> str:
        return "Logo and texts"


class Message(models.Model):
    """What a visitor sent to the moderators, about a record or anything else."""

    cert_id = models.CharField("record", max_length=40, blank=True)
    email = models.EmailField("reply to", blank=True)
    text = models.TextField(max_length=MAX_MESSAGE)
    fingerprint = models.CharField(max_length=64, help_text="Of the three fields above, to tell a repeat.")
    received_at = models.DateTimeField("received", default=timezone.now, db_index=True)
    announced = models.BooleanField(default=False, help_text="Moderators were told of it by mail.")
    handled_at = models.DateTimeField("handled", null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["fingerprint"], condition=Q(handled_at=None), name="message_waits_once")
        ]

    def __str__(self) -> str:
        return f"Message {self.pk}"
