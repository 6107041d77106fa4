from datetime import datetime

from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Lower

from aioq.formats.periods import ATTEMPT_LIFETIME, EMBARGO
from itembank.models import BankItem, Epoch, Pack
from registry.models import Record

OTHER_CONTACT = ~Q(contact=F("email"))


class ReferenceRevision(models.Model):
    """One state of the reference file. The newest is the current one."""

    sha256 = models.CharField(max_length=64, unique=True)
    body = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.sha256


class Attempt(models.Model):
    """One chance to submit: for a score report, or with `arms` for a study."""

    # The id that the operator holds. It is not the primary key, which would put it in the admin's addresses.
    token = models.CharField(max_length=40)
    epoch = models.ForeignKey(Epoch, models.PROTECT, db_index=False, related_name="attempts")
    seed = models.CharField(max_length=32)
    served = models.TextField(help_text="The Gate B ids in the paper's order, with spaces between.")
    reference_sha256 = models.CharField(max_length=64, blank=True)
    model_name = models.CharField(max_length=120)
    model_version = models.CharField(max_length=80)
    arms = models.PositiveSmallIntegerField(default=0, help_text="A study has 1 or 2. The model above is its last.")
    first_model_name = models.CharField(max_length=120, blank=True, help_text="Of a study with two arms.")
    first_model_version = models.CharField(max_length=80, blank=True)
    sealed = models.BooleanField(default=False, help_text="A study whose paper holds the sealed pool.")
    operator_name = models.CharField(max_length=160)
    operator_url = models.CharField(max_length=500, blank=True)
    verified_domain = models.CharField(max_length=253, blank=True, help_text="The account's, when the attempt began.")
    email = models.EmailField(blank=True)
    contact = models.EmailField(blank=True)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, db_index=False, related_name="attempts"
    )
    created_at = models.DateTimeField()
    tallied = models.BooleanField(default=False, help_text="Counted in its variants' exposure.")
    closed = models.BooleanField(default=False, help_text="Seen by the task that removes unused addresses.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["token"], name="one_attempt_per_token")]
        indexes = [
            models.Index(fields=["user", "id"], condition=Q(user__isnull=False), name="attempt_by_user"),
            models.Index(
                fields=["user", "created_at"],
                condition=Q(user__isnull=False, closed=False),
                name="attempt_recent_by_user",
            ),
            models.Index(fields=["id"], condition=Q(tallied=False), name="attempt_untallied"),
            models.Index(fields=["created_at"], condition=Q(closed=False, tallied=True), name="attempt_unclosed"),
            # An attempt enters these when it is tallied, so that starting one pays nothing for them.
            models.Index(Lower("email"), "id", condition=Q(tallied=True), name="attempt_by_email"),
            models.Index(Lower("contact"), "id", condition=Q(tallied=True) & OTHER_CONTACT, name="attempt_by_contact"),
        ]

    def __str__(self) -> str:
        return f"Attempt {self.pk}"

    @property
    def models_measured(self) -> list[tuple[str, str]]:
        """The name and version of each, in the order of the arms."""
        first = [(self.first_model_name, self.first_model_version)] if self.arms == 2 else []
        return [*first, (self.model_name, self.model_version)]

    @property
    def erased(self) -> bool:
        return not self.model_name

    @property
    def expires_at(self) -> datetime:
        return self.created_at + ATTEMPT_LIFETIME

    def expired(self, now: datetime, epoch_replaced_at: datetime | None, epoch_closed: bool) -> bool:
        """Only after a wrong clock can an attempt's 24 hours outlast the embargo on its epoch's keys."""
        embargo_over = epoch_replaced_at is not None and now >= epoch_replaced_at + EMBARGO
        return now >= self.expires_at or embargo_over or epoch_closed or self.erased

    def status(self, now: datetime) -> str:
        if hasattr(self, "submission"):
            return "submitted"
        return "expired" if self.expired(now, self.epoch.replaced_at, self.epoch.closed) else "open"


class SealedStart(models.Model):
    """A sealed study that counts against the allowances. It holds only keyed hashes, so erasure can leave it."""

    pack = models.ForeignKey(Pack, models.PROTECT, related_name="+")
    account = models.CharField(max_length=64)
    address = models.CharField(max_length=64)
    domain = models.CharField(max_length=64)
    started_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Sealed study of {self.pack_id} at {self.started_at}"


class Submission(models.Model):
    """What consumed an attempt. Its primary key is what lets only one submission win.

    A study's `answers` are those of Gate A alone, arm after arm.
    """

    attempt = models.OneToOneField(Attempt, models.PROTECT, primary_key=True)
    record = models.OneToOneField(Record, models.PROTECT)
    answers = models.TextField(help_text="JSON: each served item's `Answer`, in the paper's order.")
    remarks = models.TextField(help_text="JSON: the `ignoredItemIds` and `notes` of the reply.")
    registration_id = models.CharField(max_length=200, blank=True)
    counted = models.BooleanField(default=False, help_text="Included in the item statistics.")

    class Meta:
        indexes = [models.Index(fields=["attempt"], condition=Q(counted=False), name="submission_uncounted")]

    def __str__(self) -> str:
        return f"Submission of attempt {self.pk}"


class ItemStatistics(models.Model):
    """Running sums over the submitted papers that held an item, and the figures that follow from them.

    x is the item's conformance and y the score of the rest of the paper, both in whole ten-thousandths, so
    that the sums are exact in whatever order papers arrive.
    """

    class Flag(models.TextChoices):
        EVERYONE = "everyone", "Everyone gets it"
        NOBODY = "nobody", "Nobody gets it"
        NEGATIVE = "negative", "Correlates negatively"

    item = models.OneToOneField(BankItem, models.CASCADE, primary_key=True, related_name="statistics")
    papers = models.BigIntegerField(default=0)
    unreadable = models.BigIntegerField(default=0)
    sum_x = models.BigIntegerField(default=0)
    sum_y = models.BigIntegerField(default=0)
    sum_xx = models.BigIntegerField(default=0)
    sum_yy = models.BigIntegerField(default=0)
    sum_xy = models.BigIntegerField(default=0)
    mean = models.FloatField(default=0)
    unreadable_share = models.FloatField(default=0)
    correlation = models.FloatField(null=True)
    flag = models.CharField(max_length=8, choices=Flag, blank=True)

    class Meta:
        verbose_name = verbose_name_plural = "item statistics"

    def __str__(self) -> str:
        return f"Statistics of {self.item}"

    @property
    def draws(self) -> int:
        """Only variants are counted as they are drawn. A Gate A item is on every paper."""
        return max(self.item.exposure_count, self.papers)
