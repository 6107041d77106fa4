from typing import Any, ClassVar

from allauth.account.models import EmailAddress
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.db import models, transaction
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
