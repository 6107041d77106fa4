"""What has been published, which never changes."""

import uuid
from typing import cast

from django.db import models
from django.db.models import Q
from django.utils import timezone

from aioq.formats.schemas import ItemHash, PoolVisibility
from itembank.models.packs import Pack, PackVersion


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
    # What else its publication changed, in sentences. Only the instance that was just committed has them.
    consequences: tuple[str, ...] = ()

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
