from datetime import UTC, datetime, timedelta
from typing import Any, Self, cast

import orjson
from dateutil.relativedelta import relativedelta
from django.db import models
from django.db.models import Expression, Q
from django.utils.functional import cached_property

from aioq.formats import records
from aioq.formats.canonical import sha256_hex, timestamp
from aioq.formats.schemas import DocumentType, Status
from aioq.formats.signatures import PublicKey, from_b64url, signature_fields
from aioq_common.paging import LAST_KEY
from registry import schemas
from registry.search import folding

CURRENCY = relativedelta(months=6)


def position(issued_at: datetime, log_index: int = 0) -> int:
    """A record's primary key. It sorts by time of issue, so that one index serves every listing."""
    return round(issued_at.timestamp() * 1000) << 20 | log_index % (1 << 20)


def time_of(key: int) -> datetime:
    return datetime.fromtimestamp((key >> 20) / 1000, UTC)


class SigningKey(models.Model):
    """The public half of a key. Private keys are never in the database."""

    kid = models.CharField(primary_key=True, max_length=200)
    x = models.CharField(max_length=43)
    legacy_only = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.kid

    @property
    def public(self) -> PublicKey:
        return PublicKey(self.kid, from_b64url(self.x), self.legacy_only)


class LogHead(models.Model):
    """The one row that writers lock: where the log stands, and which key signs."""

    id = models.SmallIntegerField(primary_key=True, default=1)
    origin = models.CharField(max_length=300)
    key = models.ForeignKey(SigningKey, models.PROTECT, null=True, db_index=False, related_name="+")
    size = models.BigIntegerField(default=0)
    peaks = models.BinaryField(default=b"")

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_log_head")]

    def __str__(self) -> str:
        return f"{self.origin} at {self.size}"


class Leaf(models.Model):
    class Kind(models.TextChoices):
        COMMITMENT = "commitment"
        RECORD = "record"
        WITHDRAWAL = "withdrawal"

    index = models.BigIntegerField(primary_key=True)
    kind = models.CharField(max_length=10, choices=Kind)
    subject = models.CharField(max_length=100)
    body = models.TextField()
    subtrees = models.BinaryField(help_text="The hashes of the subtrees that this leaf completed, by level.")

    class Meta:
        indexes = [models.Index(fields=["subject"], name="leaf_by_subject")]

    def __str__(self) -> str:
        return f"{self.index}: {self.kind} {self.subject}"


class Name(models.Model):
    """A model's name and version, whose key is positive, or an operator's name, whose key is negative."""

    # The key is never generated. Declared as an auto field, it is SQLite's row id, which saves a look-up.
    key = models.BigAutoField(primary_key=True)
    folded = models.TextField()
    latest = models.BigIntegerField(default=0, help_text="No record of this name has a higher key.")

    def __str__(self) -> str:
        return self.folded

    fold = staticmethod(folding.fold)


class Suffix(models.Model):
    """Each suffix of a name's words, so that the names which contain a text are one range of this table's index.

    Unlike either database's trigram index, it needs no extension, and finds one or two characters of any script.
    """

    LENGTH = 16

    pk = models.CompositePrimaryKey("start", "name_key")
    # Bytes sort alike in every database and locale.
    start = models.BinaryField(help_text="UTF-8, cut off at LENGTH bytes.")
    name_key = models.BigIntegerField()

    def __str__(self) -> str:
        return f"Suffix of name {self.name_key}"

    @classmethod
    def start_of(cls, text: str) -> bytes:
        return text[: cls.LENGTH].encode()[: cls.LENGTH]

    @classmethod
    def of(cls, name: Name) -> list[Self]:
        starts = {cls.start_of(word[at:]) for word in name.folded.split() for at in range(len(word))}
        return [cls(start, name.key) for start in starts]


class Total(models.Model):
    """Figures over a group of records that are not withdrawn. `registry.search.totals` keeps them."""

    id = models.BigAutoField(primary_key=True, help_text="A hash of what the records share.")
    list_key = models.BigIntegerField(null=True, help_text="A hash that names the list in which it is shown.")
    newest = models.BigIntegerField(help_text="A record's key. Of results and sealed scores, only this is kept true.")
    count = models.BigIntegerField()
    sum_a = models.BigIntegerField()
    sum_b = models.BigIntegerField()
    low_a = models.SmallIntegerField()
    low_b = models.SmallIntegerField()
    high_a = models.SmallIntegerField()
    high_b = models.SmallIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["list_key", "newest"], condition=Q(list_key__isnull=False), name="total_by_list")
        ]

    def __str__(self) -> str:
        return f"Total {self.pk}"


class Withdrawal(models.Model):
    cert_id = models.CharField(max_length=40)
    reason = models.TextField()
    hidden = models.BooleanField()
    withdrawn_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["cert_id"], condition=Q(hidden=True), name="withdrawal_hidden")]

    def __str__(self) -> str:
        return self.cert_id

    def document(self) -> schemas.Withdrawal:
        return {"reason": self.reason, "withdrawnAt": timestamp(self.withdrawn_at), "hidden": self.hidden}


def has_status(status: str, now: datetime | Expression) -> Q:
    if status == "withdrawn":
        return Q(withdrawal__isnull=False)
    lapsed = Q(until__lte=now)
    certificate = Q(document_type=records.CERTIFICATE)
    conditions = {
        "current": ~certificate & Q(until__gt=now),
        "outdated": ~certificate & lapsed,
        "valid": certificate & (Q(until=None) | Q(until__gt=now)) & Q(revoked=False),
        "expired": certificate & lapsed & Q(revoked=False),
        "revoked": certificate & Q(revoked=True),
    }
    return conditions[status] & Q(withdrawal=None)


def status_span(status: str | None, now: datetime) -> tuple[int, int]:
    """Keys between which every record with this status lies, so that a query can skip the rest."""
    turning = now - CURRENCY
    if status == "current":
        return position(turning - timedelta(seconds=1)), LAST_KEY
    if status == "outdated":
        # Six months from the 29th to the 31st can end on an earlier day of a shorter month.
        return 0, position(turning + (timedelta(days=5) if now.day >= 28 else timedelta(seconds=1)))
    return 0, LAST_KEY


class RecordQuerySet(models.QuerySet["Record"]):
    def visible(self) -> Self:
        hidden = Withdrawal.objects.filter(hidden=True).values("cert_id")
        # Not a join, so that a search can stay within its index.
        return self.exclude(pk__in=Record.objects.filter(cert_id__in=hidden))

    def with_status(self, status: str, now: datetime) -> Self:
        low, high = status_span(status, now)
        return self.filter(has_status(status, now), pk__gt=low, pk__lt=high)


def _walked(name: str, *leading: str, more: tuple[str, ...] = (), condition: Q | None = None) -> models.Index:
    """An index that a search reads in order of time. It carries what the words and the other filters need."""
    carried = [column for column in ("pack_id", "trust_level", "document_type", "domain") if column not in leading]
    return models.Index(fields=[*leading, "id", *carried, *more, "names"], condition=condition, name=name)


class Record(models.Model):
    """A report, study or legacy certificate. What is served comes from `payload`; the rest is for finding it."""

    id = models.BigAutoField(primary_key=True)
    cert_id = models.CharField("id", max_length=40)
    payload = models.TextField(help_text="The signed message.")
    signature = models.CharField(max_length=86)
    key = models.ForeignKey(SigningKey, models.PROTECT, db_index=False, related_name="+")
    document_type = models.CharField(max_length=12, choices=[(kind, kind) for kind in records.ENVELOPE_KEYS])
    pack_id = models.CharField("pack", max_length=80)
    trust_level = models.CharField(max_length=10, blank=True)
    model_key = models.BigIntegerField()
    operator_key = models.BigIntegerField()
    names = models.TextField(help_text="The model with its version, and the operator: folded, a line each.")
    until = models.DateTimeField(null=True)
    revoked = models.BooleanField(default=False)
    marked_outdated = models.BooleanField(default=False)
    withdrawal = models.ForeignKey(Withdrawal, models.PROTECT, null=True, db_index=False, related_name="+")
    # `registry.search.columns` makes these. A certificate has only the first.
    label_key = models.BigIntegerField(null=True, help_text="The `Name` of the model with its version.")
    domain = models.CharField(max_length=253, null=True)  # noqa: DJ001
    owner = models.CharField(max_length=253, null=True, help_text="The domain, or else the account.")  # noqa: DJ001
    basis = models.BigIntegerField(null=True, help_text="Equal for records that can be compared.")
    series = models.BigIntegerField(null=True, help_text="Equal for records whose scores may be averaged.")
    gate_a = models.SmallIntegerField(null=True)
    gate_b = models.SmallIntegerField(null=True)
    sealed = models.BooleanField(null=True)
    prominence = models.SmallIntegerField(
        null=True, help_text="2 if verified, else 1. Empty where the home page leaves it out."
    )
    erased_sha256 = models.CharField(max_length=64, null=True, help_text="Of the payload, once that is erased.")  # noqa: DJ001

    objects = RecordQuerySet.as_manager()

    class Meta:
        permissions = [("withdraw_record", "Can withdraw a record")]
        constraints = [models.UniqueConstraint(fields=["cert_id"], name="one_record_per_id")]
        indexes = [
            _walked("record_names"),
            _walked("record_by_pack", "pack_id"),
            _walked("record_by_trust", "trust_level"),
            _walked("record_of_model", "model_key", more=("basis",)),
            _walked("record_of_label", "label_key", more=("model_key", "operator_key")),
            _walked("record_of_operator", "operator_key"),
            _walked("record_by_domain", "domain", condition=Q(domain__isnull=False)),
            _walked("record_verified", condition=Q(domain__isnull=False)),
            _walked("record_unverified", condition=Q(domain=None)),
            _walked("record_study", condition=Q(document_type=records.STUDY)),
            models.Index(fields=["operator_key", "model_key", "id"], name="record_by_pair"),
            models.Index(
                fields=["series", "id", "owner", "gate_a", "gate_b", "withdrawal"],
                condition=Q(withdrawal=None),
                name="record_by_series",
            ),
            models.Index(fields=["owner", "model_key", "id"], condition=Q(owner__isnull=False), name="record_by_owner"),
            models.Index(
                fields=["domain", "operator_key"], condition=Q(domain__isnull=False), name="record_domain_names"
            ),
            models.Index(fields=["id"], condition=Q(document_type=records.CERTIFICATE), name="record_legacy"),
            models.Index(fields=["id"], condition=Q(withdrawal__isnull=False), name="record_withdrawn"),
            models.Index(
                fields=["prominence", "id"],
                condition=Q(prominence__isnull=False, withdrawal=None),
                name="record_prominent",
            ),
            models.Index(fields=["until"], condition=Q(marked_outdated=False), name="record_unmarked"),
        ]

    def __str__(self) -> str:
        return self.cert_id

    def get_absolute_url(self) -> str:
        return f"/registry/{self.cert_id}"

    @cached_property
    def signed(self) -> Any:
        """The record as it was signed, in the format of its day. Check `hidden` before you show it."""
        return orjson.loads(self.payload) | signature_fields(self.signature, self.key_id)

    @property
    def kind(self) -> DocumentType:
        return cast(DocumentType, self.document_type)

    @property
    def hidden(self) -> bool:
        return bool(self.withdrawal_id and self.withdrawal and self.withdrawal.hidden)

    @property
    def erased(self) -> bool:
        return self.erased_sha256 is not None

    @property
    def sha256(self) -> str:
        return self.erased_sha256 or sha256_hex(self.payload.encode())

    def status(self, now: datetime) -> Status:
        return records.effective_status(
            self.document_type,
            until=self.until,
            now=now,
            revoked=self.revoked,
            withdrawn=bool(self.withdrawal_id),
        )
