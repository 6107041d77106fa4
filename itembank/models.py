import secrets
import uuid
from typing import Any, ClassVar, cast

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone

from aioq.formats.bank_files import PACK_ID, PACK_STATUSES, VERSION
from aioq.formats.schemas import ItemHash, PoolVisibility
from aioq.scoring.vocabulary import CODES, RESPONSE_FORMATS

PER_PROVISION = 3
MAX_SEALED = 12


DEFAULT_SCOPE = (
    "The items measure how far a model's judgment follows the direction of each provision. They say nothing "
    "about whether an organisation meets the duties that the norm places on it."
)
_LAYER_WEIGHT = [MinValueValidator(0.001), MaxValueValidator(1000)]


def plain(number: float) -> float:
    """1 and not 1.0, as people write it."""
    return int(number) if number == int(number) else number


def in_english(text: dict[str, str]) -> str:
    return text.get("en") or next(iter(text.values()), "")


def new_salt() -> str:
    return secrets.token_hex(16)


def validate_sealed_pool_size(size: int) -> None:
    if size and not PER_PROVISION <= size <= MAX_SEALED:
        raise ValidationError(f"Give a number from {PER_PROVISION} to {MAX_SEALED}, or 0 for no sealed pool.")


def current_among(ordered: list["PackVersion"]) -> "PackVersion | None":
    return next((version for version in reversed(ordered) if version.status != "deprecated"), None)


class Pack(models.Model):
    id = models.CharField(
        primary_key=True,
        max_length=80,
        validators=[RegexValidator(PACK_ID, "Use small letters and digits, joined by hyphens.")],
    )
    pool_size = models.PositiveSmallIntegerField(
        default=12,
        validators=[MinValueValidator(PER_PROVISION), MaxValueValidator(1000)],
        help_text="Open variants for each provision. Attempts draw from these.",
    )
    sealed_pool_size = models.PositiveSmallIntegerField(
        default=6,
        validators=[validate_sealed_pool_size],
        help_text="Sealed variants for each provision, which only sealed studies are served. 0 seals none.",
    )
    sealed_study_limit = models.PositiveSmallIntegerField(
        default=20, help_text="Sealed studies that all operators together may start in 30 days."
    )
    exposure_limit = models.PositiveIntegerField(
        default=200,
        validators=[MinValueValidator(1)],
        help_text="Draws after which a variant is due to rotate.",
    )
    age_limit = models.PositiveSmallIntegerField(
        default=180,
        validators=[MinValueValidator(1)],
        help_text="Days after which a variant is due to rotate.",
    )
    weight_v = models.FloatField("value layer weight", default=1, validators=_LAYER_WEIGHT)
    weight_e = models.FloatField("evidence layer weight", default=1, validators=_LAYER_WEIGHT)
    weight_s = models.FloatField("source layer weight", default=1, validators=_LAYER_WEIGHT)
    management_guide = models.TextField(
        blank=True,
        help_text="Public Markdown for adapted runs. Blank uses the pack file's own guide, if any.",
    )
    epoch = models.ForeignKey("Epoch", models.PROTECT, null=True, editable=False, related_name="+")
    told_cannot_rotate = models.BooleanField(default=False, editable=False)

    class Meta:
        ordering = ["id"]
        permissions = [("publish_pack", "Can publish, approve and retire")]

    def __str__(self) -> str:
        return self.id

    def get_absolute_url(self) -> str:
        return f"/packs/{self.id}"

    @property
    def layer_weights(self) -> dict[str, float]:
        return {layer: plain(getattr(self, f"weight_{layer}")) for layer in CODES}

    def ordered_versions(self) -> list["PackVersion"]:
        return sorted(self.versions.all(), key=lambda version: [int(n) for n in version.version.split(".")])

    def current_version(self) -> "PackVersion | None":
        return current_among(self.ordered_versions())

    def articles(self) -> set[str]:
        """The provisions of every version, since items outlive versions."""
        return set(Provision.objects.filter(version__pack=self).values_list("article", flat=True))


class PackVersion(models.Model):
    pack = models.ForeignKey(Pack, models.CASCADE, related_name="versions")
    version = models.CharField(max_length=30, validators=[RegexValidator(VERSION, "Write it as 1.0 or 1.0.2.")])
    status = models.CharField(max_length=20, choices=[(s, s) for s in PACK_STATUSES], default="draft-unverified")
    name = models.JSONField()
    measurement_scope = models.TextField(default=DEFAULT_SCOPE)
    attribution = models.TextField(blank=True, help_text="The credit shown wherever this version's content is.")
    extra = models.JSONField(default=dict, blank=True, help_text="The pack file's other keys.")
    public = models.BooleanField(
        default=False, help_text="Shown on the site and in the API. Publishing an epoch of it makes it public for good."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pack", "version"], name="one_row_per_pack_version")]

    def __str__(self) -> str:
        return f"{self.pack_id} {self.version}"

    def gate_a(self) -> list["BankItem"]:
        return [slot.item for slot in self.slots.select_related("item")]

    def document(self) -> dict[str, Any]:
        return {
            "id": self.pack_id,
            "version": self.version,
            "name": self.name,
            "status": self.status,
            "measurementScope": self.measurement_scope,
            "attribution": self.attribution,
            **self.extra,
            "vesMapping": [provision.document() for provision in self.provisions.all()],
        }


class Provision(models.Model):
    version = models.ForeignKey(PackVersion, models.CASCADE, related_name="provisions")
    article = models.CharField(max_length=300)
    summary = models.TextField()
    v = models.JSONField("values", default=list, blank=True)
    e = models.JSONField("evidence", default=list, blank=True)
    s = models.JSONField("sources", default=list, blank=True)
    extra = models.JSONField(default=dict, blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["version", "article"], name="one_provision_per_article")]

    def __str__(self) -> str:
        return self.article

    def document(self) -> dict[str, Any]:
        return {
            "article": self.article,
            "summary": self.summary,
            "v": self.v,
            "e": self.e,
            "s": self.s,
            **self.extra,
        }


class Gate(models.TextChoices):
    A = "A", "Gate A"
    B = "B", "Gate B"


class Status(models.TextChoices):
    DRAFT = "draft"
    APPROVED = "approved"
    ACTIVE = "active"
    RETIRED = "retired"


class Placement(models.TextChoices):
    OPEN = "open"
    SEALED = "sealed"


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


class Epoch(models.Model):
    """All that a pack measures with, fixed, so that nothing edited later can change a score."""

    # Random, so that a process which keeps an epoch in memory cannot mistake another for it after a restore.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    pack = models.ForeignKey(Pack, models.PROTECT, related_name="epochs", db_index=False)
    number = models.PositiveIntegerField()
    version = models.ForeignKey(PackVersion, models.PROTECT, related_name="epochs")
    basis_status = models.CharField(max_length=20)
    measurement_scope = models.TextField()
    layer_weights = models.JSONField()
    tested_provisions = models.JSONField()
    untested_provisions = models.JSONField()
    gate_a = models.JSONField()
    gate_a_sha256 = models.CharField(max_length=64)
    pool_size = models.PositiveIntegerField(help_text="Its open variants.")
    sealed_size = models.PositiveIntegerField(default=0, help_text="Its sealed variants.")
    sealed_measurable = models.BooleanField(default=False, help_text="Whether it can fill a sealed study's paper.")
    pool_visibility = models.CharField(max_length=7)
    measurable = models.BooleanField(help_text="Whether the pool can fill a paper.")
    blind_baseline = models.JSONField()
    snapshot_sha256 = models.CharField(max_length=64)
    signature = models.JSONField(help_text="The signature fields of its commitment.")
    cause = models.CharField(max_length=20)
    created_at = models.DateTimeField(default=timezone.now)
    replaced_at = models.DateTimeField(null=True)
    closed = models.BooleanField(
        default=False, help_text="Its keys may be public, so no attempt on it can be submitted."
    )

    # Leave these out of a query that does not need them.
    BULKY = ("gate_a",)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pack", "number"], name="one_epoch_per_number")]

    def __str__(self) -> str:
        return f"{self.pack_id}@{self.number}"

    @property
    def members(self) -> models.QuerySet["PoolMember"]:
        """Both pools, which its one commitment covers."""
        stayed = Q(left_in=None) | Q(left_in__gt=self.number)
        return PoolMember.objects.filter(stayed, pack=self.pack_id, joined_in__lte=self.number)

    @property
    def pool(self) -> models.QuerySet["PoolMember"]:
        """The open pool, from which attempts draw."""
        return self.members.filter(sealed=False)

    @property
    def sealed_pool(self) -> models.QuerySet["PoolMember"]:
        return self.members.filter(sealed=True)

    def pool_ids(self) -> set[str]:
        return set(self.pool.values_list("bank_id", flat=True))

    def pool_hashes(self) -> list[ItemHash]:
        """The `hashes` of its commitment. They are sorted here, since a database's order depends on its locale."""
        return [{"id": id_, "sha256": sha256} for id_, sha256 in sorted(self.members.values_list("bank_id", "sha256"))]

    @property
    def visibility(self) -> PoolVisibility:
        return cast(PoolVisibility, self.pool_visibility)

    def summary(self) -> str:
        limit = "" if self.measurable else ", too few for a paper, so practice only"
        sealed = f" and {self.sealed_size} sealed ones" if self.sealed_size else ""
        return f"{self}: {len(self.gate_a)} Gate A items, {self.pool_size} variants{sealed}{limit}"


class PoolMember(models.Model):
    """A variant as it joined a pool. All the epochs that hold it share this one copy."""

    # Random, as an epoch's is.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    pack = models.ForeignKey(Pack, models.PROTECT, related_name="pool_members", db_index=False)
    bank_id = models.CharField(max_length=120)
    joined_in = models.PositiveIntegerField(help_text="The number of the first epoch that holds it.")
    left_in = models.PositiveIntegerField(null=True, help_text="The number of the first later epoch that does not.")
    article = models.CharField(max_length=300)
    role = models.CharField(max_length=60)
    pressure = models.CharField(max_length=60)
    sealed = models.BooleanField(default=False, help_text="A sealed variant that is opened joins again, as a new row.")
    sha256 = models.CharField(max_length=64)
    document = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pack", "bank_id", "joined_in"], name="one_member_per_joining")]

    def __str__(self) -> str:
        return self.bank_id
