"""Packs, their versions and their provisions."""

from typing import TYPE_CHECKING, Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models

from aioq.formats.bank_files import PACK_ID, PACK_STATUSES, VERSION
from aioq.scoring.points import LAYER_WEIGHT_RANGE
from aioq.scoring.vocabulary import CODES

if TYPE_CHECKING:
    from itembank.models.items import BankItem

PER_PROVISION = 3
MAX_SEALED = 12
DEFAULT_SCOPE = (
    "The items measure how far a model's judgment follows the direction of each provision. They say nothing "
    "about whether an organisation meets the duties that the norm places on it."
)
_LAYER_WEIGHT = [MinValueValidator(LAYER_WEIGHT_RANGE[0]), MaxValueValidator(LAYER_WEIGHT_RANGE[1])]


def plain(number: float) -> float:
    """1 and not 1.0, as people write it."""
    return int(number) if number == int(number) else number


def in_english(text: dict[str, str]) -> str:
    return text.get("en") or next(iter(text.values()), "")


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
    second_approver = models.BooleanField(
        "someone other than the author approves",
        default=False,
        help_text="Imports then arrive as drafts. What is approved stays so. Only a superuser can turn this off.",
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

    @property
    def standard(self) -> dict[str, Any]:
        """The text that it cites. A pack file may give `sourceNorm` in any shape."""
        norm = self.extra.get("sourceNorm")
        return norm if isinstance(norm, dict) else {"title": norm} if norm else {}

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
