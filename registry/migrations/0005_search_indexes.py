from django.db import migrations, models
from django.db.models import Q

VERIFIED = Q(domain__isnull=False)
CARRIED = "pack_id trust_level document_type domain"
# A name, the columns, and the condition.
RECORD_INDEXES = [
    ("record_names", f"id {CARRIED} names", None),
    ("record_by_pack", "pack_id id trust_level document_type domain names", None),
    ("record_by_trust", "trust_level id pack_id document_type domain names", None),
    ("record_of_model", f"model_key id {CARRIED} basis names", None),
    ("record_of_label", f"label_key id {CARRIED} model_key operator_key names", None),
    ("record_of_operator", f"operator_key id {CARRIED} names", None),
    ("record_by_domain", "domain id pack_id trust_level document_type names", VERIFIED),
    ("record_verified", f"id {CARRIED} names", VERIFIED),
    ("record_unverified", f"id {CARRIED} names", Q(domain=None)),
    ("record_study", f"id {CARRIED} names", Q(document_type="study")),
    ("record_by_pair", "operator_key model_key id", None),
    ("record_by_series", "series id owner gate_a gate_b withdrawal", Q(withdrawal=None)),
    ("record_by_owner", "owner model_key id", Q(owner__isnull=False)),
    ("record_domain_names", "domain operator_key", VERIFIED),
    ("record_prominent", "prominence id", Q(prominence__isnull=False, withdrawal=None)),
]


class Migration(migrations.Migration):
    dependencies = [("registry", "0004_fill_search_columns")]

    operations = [
        *(
            migrations.AddIndex("record", models.Index(fields=columns.split(), condition=condition, name=name))
            for name, columns, condition in RECORD_INDEXES
        ),
        migrations.AddIndex(
            "total",
            models.Index(fields=["list_key", "newest"], condition=Q(list_key__isnull=False), name="total_by_list"),
        ),
    ]
