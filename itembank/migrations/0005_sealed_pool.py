import django.core.validators
from django.db import migrations, models

import itembank.models


class Migration(migrations.Migration):
    dependencies = [
        ("itembank", "0004_drop_pool_copies"),
    ]

    operations = [
        migrations.AddField(
            model_name="bankitem",
            name="placement",
            field=models.CharField(
                blank=True,
                choices=[("open", "Open"), ("sealed", "Sealed")],
                editable=False,
                help_text="The pool that a variant is or was in, here or where it was exported. Empty if it was in neither.",
                max_length=6,
                verbose_name="pool",
            ),
        ),
        migrations.AddField(
            model_name="epoch",
            name="sealed_measurable",
            field=models.BooleanField(default=False, help_text="Whether it can fill a sealed study's paper."),
        ),
        migrations.AddField(
            model_name="epoch",
            name="sealed_size",
            field=models.PositiveIntegerField(default=0, help_text="Its sealed variants."),
        ),
        migrations.AddField(
            model_name="pack",
            name="sealed_pool_size",
            field=models.PositiveSmallIntegerField(
                default=6,
                help_text="Sealed variants for each provision, which only sealed studies are served. 0 seals none.",
                validators=[itembank.models.validate_sealed_pool_size],
            ),
        ),
        migrations.AddField(
            model_name="pack",
            name="sealed_study_limit",
            field=models.PositiveSmallIntegerField(
                default=20, help_text="Sealed studies that all operators together may start in 30 days."
            ),
        ),
        migrations.AddField(
            model_name="poolmember",
            name="sealed",
            field=models.BooleanField(
                default=False, help_text="A sealed variant that is opened joins again, as a new row."
            ),
        ),
        migrations.AlterField(
            model_name="epoch",
            name="pool_size",
            field=models.PositiveIntegerField(help_text="Its open variants."),
        ),
        migrations.AlterField(
            model_name="pack",
            name="pool_size",
            field=models.PositiveSmallIntegerField(
                default=12,
                help_text="Open variants for each provision. Attempts draw from these.",
                validators=[
                    django.core.validators.MinValueValidator(3),
                    django.core.validators.MaxValueValidator(1000),
                ],
            ),
        ),
    ]
