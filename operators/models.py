import secrets
from typing import Any, ClassVar

from allauth.account.models import EmailAddress
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.db import models, transaction
from django.db.models import Q
from django.utils import timezone


class UserManager(BaseUserManager["User"]):
    @transaction.atomic
    def create_verified(self, email: str, password: str | None = None, **fields: Any) -> "User":
        user = self.model(email=email.lower(), **fields)
        user.set_password(password)
        user.save()
        EmailAddress.objects.create(user=user, email=user.email, verified=True, primary=True)
        return user

    def create_superuser(self, email: str, password: str | None = None) -> "User":
        # Whoever can run commands on the server needs no mail to prove who they are.
        return self.create_verified(email, password, is_staff=True, is_superuser=True)


class User(AbstractBaseUser, PermissionsMixin):
    email = models.EmailField("e-mail address", unique=True)
    is_active = models.BooleanField("active", default=True)
    is_staff = models.BooleanField("staff", default=False, help_text="May open the admin.")
    date_joined = models.DateTimeField(default=timezone.now, editable=False)
    language = models.CharField(max_length=10, default="en", db_default="en", editable=False)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = EMAIL_FIELD = "email"


class FirebaseIdentity(models.Model):
    uid = models.CharField(primary_key=True, max_length=128)
    user = models.ForeignKey(User, models.CASCADE)
    # The row of a removed link stays, or the user's next token would join the account again.
    removed_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.uid


class Credential(models.Model):
    """A bearer token or an agent key. Only its hash is kept."""

    class Kind(models.TextChoices):
        TOKEN = "aio_t_", "Bearer token"
        AGENT_KEY = "aio_k_", "Agent key"

    user = models.ForeignKey(User, models.CASCADE, related_name="credentials")
    kind = models.CharField(max_length=6, choices=Kind)
    name = models.CharField(max_length=80)
    sha256 = models.CharField(max_length=64, unique=True)
    ending = models.CharField(max_length=4, help_text="The last characters, to tell credentials apart.")
    scopes = models.JSONField(default=list, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"{self.kind}…{self.ending}"


def new_domain_token() -> str:
    return secrets.token_hex(16)


class Domain(models.Model):
    """An account's claim to a domain. It is verified while a DNS proof holds or staff vouch for it."""

    user = models.ForeignKey(User, models.CASCADE, db_index=False, related_name="domains")
    name = models.CharField("domain", max_length=253, db_index=True, help_text="In lower-case ASCII.")
    token = models.CharField(max_length=32, default=new_domain_token)
    proven = models.BooleanField("proven by DNS", default=False)
    vouched = models.BooleanField("vouched for by staff", default=False)
    chosen = models.BooleanField(default=False, help_text="The account's measurements name it, while it is verified.")
    created_at = models.DateTimeField(default=timezone.now)
    checked_at = models.DateTimeField(null=True, blank=True)
    found_at = models.DateTimeField("record last found", null=True, blank=True)
    missing_since = models.DateTimeField("record missing since", null=True, blank=True)
    unanswered_since = models.DateTimeField("no answer since", null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "name"], name="one_claim_per_account_and_domain"),
            models.UniqueConstraint(fields=["user"], condition=Q(chosen=True), name="one_chosen_domain_per_account"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def verified(self) -> bool:
        return self.proven or self.vouched

    @property
    def record_name(self) -> str:
        return f"_aioq.{self.name}"

    @property
    def record_value(self) -> str:
        return f"aioq-verification={self.token}"


class Block(models.Model):
    """An address, and the account that held it, which may not measure. Erasure puts a keyed hash in its place."""

    address = models.EmailField(null=True, unique=True)  # noqa: DJ001
    address_hash = models.CharField(max_length=64, null=True, db_index=True)  # noqa: DJ001
    key_fingerprint = models.CharField(max_length=64, blank=True, help_text="Of the secret key that made the hash.")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="blocks")
    note = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField("since", default=timezone.now)

    def __str__(self) -> str:
        return f"Block {self.pk}"


class MeasuringPolicy(models.Model):
    """Staff's rules for starting a measurement. There is one row, or none while the defaults hold."""

    class Who(models.TextChoices):
        ANYONE = "anyone", "Anyone"
        ACCOUNTS = "accounts", "Accounts"
        DOMAINS = "domains", "Accounts with a verified domain"

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    who_may_measure = models.CharField(
        max_length=8,
        choices=Who,
        default=Who.ANYONE,
        help_text="It takes effect at once. Open attempts can still be submitted, and anyone may practise on Gate A.",
    )

    class Meta:
        verbose_name = verbose_name_plural = "measuring policy"
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_measuring_policy")]

    def __str__(self) -> str:
        return "Measuring policy"
