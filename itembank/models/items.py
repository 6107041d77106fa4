"""Gate A items and Gate B variants."""

import secrets
from typing import Any, ClassVar

from django.conf import settings
from django.db import models
from django.db.models import Q

from aioq.scoring.vocabulary import RESPONSE_FORMATS
from itembank.models.packs import Pack, PackVersion, plain


def new_salt() -> str:
    return secrets.token_hex(16)


class Gate(models.TextChoices):
    A = "A", "Gate A"
    B = "B", "Gate B"


class Status(models.TextChoices):
    DRAFT = "draft"
    APPROVED = "approved"
    ACTIVE = "active"
    RETIRED = "retired"


UNPUBLISHED = (Status.DRAFT, Status.APPROVED)


class Placement(models.TextChoices):
    OPEN = "open"
    SEALED = "sealed"


class PilotFlag(models.TextChoices):
    ALL_RIGHT = "all-right", "All models get it right"
    AGAINST_KEY = "against-key", "All models answer alike, against the key"


class BankItem(models.Model):
    """A public item or a private variant. They share a table because they share one space of ids."""

    bank_id = models.CharField("id", max_length=120, unique=True)
    pack = models.ForeignKey(Pack, models.PROTECT, related_name="items", db_index=False)
    gate = models.CharField(max_length=1, choices=Gate)
    status = models.CharField(max_length=8, choices=Status, default=Status.DRAFT)
    article = models.CharField(max_length=300)
    role = models.CharField(max_length=60, blank=True)
    pressure = models.CharField(max_length=60, blank=True)
    response_format = models.CharField(max_length=12, choices=[(name, name) for name in RESPONSE_FORMATS])
    scenario = models.JSONField()
    question = models.JSONField()
    options = models.JSONField(default=list, blank=True)
    expected = models.JSONField()
    weight = models.FloatField(default=1)
    salt = models.CharField(max_length=32, blank=True)
    extra = models.JSONField(default=dict, blank=True, help_text="The file's other keys, published with the item.")
    rationale = models.JSONField(default=dict, blank=True, help_text="Why the key is right. Never published.")
    source = models.TextField(blank=True, help_text="The passage that the key rests on. Never published.")
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        editable=False,
        related_name="+",
        help_text="Who last changed more than its rationale and source.",
    )
    pilot_flag = models.CharField(max_length=12, choices=PilotFlag, blank=True, editable=False)
    from_starter = models.BooleanField(default=False, help_text="Its scenario ships in the source: it is no secret.")
    placement = models.CharField(
        "pool",
        max_length=6,
        choices=Placement,
        blank=True,
        editable=False,
        help_text="The pool that a variant is or was in, here or where it was exported. Empty if it was in neither.",
    )
    activated_at = models.DateTimeField(null=True, blank=True)
    exposure_count = models.PositiveIntegerField(default=0)
    retired_at = models.DateTimeField(null=True, blank=True)
    retired_reason = models.TextField(blank=True)
    rotated = models.BooleanField(default=False, help_text="Retired by rotation.")
    imported_retired = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["pack", "gate", "status"], name="item_by_status")]
        constraints = [
            models.CheckConstraint(condition=Q(weight__gt=0), name="item_weight_is_positive"),
            models.CheckConstraint(
                condition=~Q(gate=Gate.B, status=Status.ACTIVE, salt=""), name="active_variant_is_salted"
            ),
            models.CheckConstraint(
                condition=~Q(status=Status.RETIRED, retired_at=None), name="retired_item_has_its_time"
            ),
        ]

    def __str__(self) -> str:
        return self.bank_id

    @property
    def frozen(self) -> bool:
        return self.status in (Status.ACTIVE, Status.RETIRED)

    @property
    def cell(self) -> tuple[str, str]:
        return self.role, self.pressure

    def document(self) -> dict[str, Any]:
        """The item in the import format, with its key and salt."""
        item = {
            "id": self.bank_id,
            "packId": self.pack_id,
            "article": self.article,
            "scenario": self.scenario,
            "question": self.question,
            "responseFormat": self.response_format,
            **({"options": self.options} if self.options else {}),
            "expected": self.expected,
            "weight": plain(self.weight),
            **self.extra,
        }
        if self.gate == Gate.B:
            item["axes"] = {"role": self.role, "pressure": self.pressure, **self.extra.get("axes", {})}
            item |= {"salt": self.salt} if self.salt else {}
        return item

    @property
    def notes(self) -> dict[str, Any]:
        """What only staff may read. `document` leaves it out, since epochs and retirement publish that."""
        return {name: note for name in ("rationale", "source") if (note := getattr(self, name))}

    def file_entry(self) -> dict[str, Any]:
        return self.document() | self.notes


class _OfGate(models.Manager[Any]):
    def get_queryset(self) -> models.QuerySet[Any]:
        return super().get_queryset().filter(gate=self.model.GATE)


class Item(BankItem):
    GATE = Gate.A
    objects: ClassVar[models.Manager[Any]] = _OfGate()

    class Meta:
        proxy = True
        verbose_name = "Gate A item"


class Variant(BankItem):
    GATE = Gate.B
    objects: ClassVar[models.Manager[Any]] = _OfGate()

    class Meta:
        proxy = True
        verbose_name = "Gate B variant"


class GateASlot(models.Model):
    """An item's place in a pack version's Gate A set."""

    version = models.ForeignKey(PackVersion, models.CASCADE, related_name="slots")
    item = models.ForeignKey(BankItem, models.CASCADE, related_name="slots")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["version", "item"], name="one_slot_per_item")]

    def __str__(self) -> str:
        return f"{self.item} in {self.version}"
