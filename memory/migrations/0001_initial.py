import uuid

import django.db.models.deletion
import django.db.models.functions.comparison
import django.utils.timezone
from django.db import migrations, models

import tenants.models
import tenants.models.base


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("conversations", "0001_initial"),
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Memory",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("content", models.TextField(max_length=20000, verbose_name="content")),
                ("fingerprint", models.UUIDField(editable=False)),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("preference", "Preference"),
                            ("constraint", "Constraint"),
                            ("fact", "Fact"),
                            ("event", "Event"),
                            ("task", "Task"),
                            ("intent", "Intent"),
                            ("tool_experience", "Tool experience"),
                        ],
                        default="fact",
                        max_length=16,
                        verbose_name="type",
                    ),
                ),
                ("subject", models.CharField(blank=True, max_length=255, verbose_name="subject")),
                ("importance", models.FloatField(default=0.5, verbose_name="importance")),
                ("metadata", models.JSONField(blank=True, default=dict, verbose_name="metadata")),
                (
                    "speaker",
                    models.CharField(
                        choices=[
                            ("customer", "The customer"),
                            ("bot", "The bot"),
                            ("record", "The tenant"),
                        ],
                        default="record",
                        max_length=8,
                        verbose_name="said by",
                    ),
                ),
                (
                    "actor",
                    models.CharField(editable=False, max_length=200, verbose_name="written by"),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("superseded", "Superseded"),
                            ("expired", "Expired"),
                            ("archived", "Archived"),
                        ],
                        default="active",
                        max_length=16,
                        verbose_name="status",
                    ),
                ),
                ("expires_at", models.DateTimeField(blank=True, null=True, verbose_name="expires")),
                ("expiry_from_policy", models.BooleanField(default=False, editable=False)),
                ("valid_from", models.DateTimeField(verbose_name="true from")),
                ("last_said_at", models.DateTimeField(verbose_name="last said")),
                (
                    "valid_until",
                    models.DateTimeField(editable=False, null=True, verbose_name="true until"),
                ),
                ("lineage", models.UUIDField(db_index=True, default=uuid.uuid4, editable=False)),
                ("compared", models.BooleanField(default=False, editable=False)),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="created"
                    ),
                ),
                (
                    "last_accessed_at",
                    models.DateTimeField(editable=False, null=True, verbose_name="last recalled"),
                ),
                (
                    "times_said",
                    models.PositiveIntegerField(
                        default=1, editable=False, verbose_name="times said"
                    ),
                ),
                (
                    "times_recalled",
                    models.PositiveIntegerField(
                        default=0, editable=False, verbose_name="times recalled"
                    ),
                ),
                (
                    "times_used",
                    models.PositiveIntegerField(
                        default=0, editable=False, verbose_name="times used"
                    ),
                ),
                (
                    "times_wrong",
                    models.PositiveIntegerField(
                        default=0, editable=False, verbose_name="times wrong"
                    ),
                ),
                (
                    "end_user",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memories",
                        to="tenants.enduser",
                        verbose_name="customer",
                    ),
                ),
                (
                    "superseded_by",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="supersedes",
                        to="memory.memory",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        default=tenants.models.base.tenant_in_scope,
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "memory",
                "verbose_name_plural": "memories",
            },
        ),
        migrations.CreateModel(
            name="Conflict",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="noticed")),
                ("dismissed", models.BooleanField(default=False)),
                ("due_at", models.DateTimeField(null=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("error", models.CharField(blank=True, max_length=500)),
                (
                    "end_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.enduser",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        default=tenants.models.base.tenant_in_scope,
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
                (
                    "first",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.memory",
                    ),
                ),
                (
                    "second",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.memory",
                    ),
                ),
            ],
            options={
                "verbose_name": "conflict",
                "verbose_name_plural": "conflicts",
            },
        ),
        migrations.CreateModel(
            name="Citation",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("quote", models.TextField(verbose_name="quote")),
                (
                    "message",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="citations",
                        to="conversations.message",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        default=tenants.models.base.tenant_in_scope,
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="citations",
                        to="memory.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Triple",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("subject", models.CharField(max_length=255, verbose_name="subject")),
                ("predicate", models.CharField(max_length=255, verbose_name="predicate")),
                ("object", models.CharField(max_length=255, verbose_name="object")),
                ("subject_key", models.CharField(db_collation="C", editable=False, max_length=255)),
                (
                    "predicate_key",
                    models.CharField(db_collation="C", editable=False, max_length=255),
                ),
                ("object_key", models.CharField(db_collation="C", editable=False, max_length=255)),
                ("fingerprint", models.UUIDField(editable=False)),
                (
                    "actor",
                    models.CharField(editable=False, max_length=200, verbose_name="written by"),
                ),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="created"
                    ),
                ),
                (
                    "end_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="triples",
                        to="tenants.enduser",
                        verbose_name="customer",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="triples",
                        to="memory.memory",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        default=tenants.models.base.tenant_in_scope,
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "triple",
                "verbose_name_plural": "triples",
            },
        ),
        migrations.CreateModel(
            name="Alias",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("alias", models.CharField(max_length=255, verbose_name="alias")),
                ("entity", models.CharField(max_length=255, verbose_name="entity")),
                ("alias_key", models.CharField(db_collation="C", editable=False, max_length=255)),
                ("entity_key", models.CharField(db_collation="C", editable=False, max_length=255)),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="created"
                    ),
                ),
                (
                    "end_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="aliases",
                        to="tenants.enduser",
                        verbose_name="customer",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        default=tenants.models.base.tenant_in_scope,
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "alias",
                "verbose_name_plural": "aliases",
                "indexes": [
                    models.Index(fields=["tenant", "-created_at"], name="alias_by_time"),
                    models.Index(
                        django.db.models.functions.comparison.Coalesce("end_user", "tenant"),
                        models.F("entity_key"),
                        name="alias_by_entity",
                    ),
                ],
                "constraints": [
                    tenants.models.SameTenant("end_user", name="memory_alias_end_user_tenant"),
                    models.UniqueConstraint(
                        django.db.models.functions.comparison.Coalesce("end_user", "tenant"),
                        models.F("alias_key"),
                        name="one_entity_an_alias",
                    ),
                ],
            },
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["tenant", "-created_at"], name="memory_by_time"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                fields=["tenant", "type", "-created_at"], name="memory_by_type_and_time"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("status", "active"), _negated=True),
                fields=["tenant", "status", "-created_at"],
                name="memory_retired_by_time",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["end_user", "type"], name="memory_by_type"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["end_user", "fingerprint"], name="memory_by_statement"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("end_user", None)),
                fields=["tenant", "type"],
                name="memory_shared",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("compared", False)), fields=["tenant"], name="memory_to_compare"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("status", "active")),
                fields=["tenant", "expires_at"],
                name="memory_by_expiry",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=tenants.models.SameTenant("end_user", name="memory_memory_end_user_tenant"),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=tenants.models.SameTenant(
                "superseded_by", name="memory_memory_superseded_by_tenant"
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "active")),
                fields=("end_user", "fingerprint", "tenant"),
                name="one_active_memory_a_statement",
                nulls_distinct=False,
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(("importance__range", (0, 1))), name="importance_0_to_1"
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("status", "active"), _negated=True),
                    models.Q(("superseded_by", None), ("valid_until", None)),
                    _connector="OR",
                ),
                name="active_memory_has_not_ended",
            ),
        ),
        migrations.AddIndex(
            model_name="conflict",
            index=models.Index(
                condition=models.Q(("dismissed", False)),
                fields=["tenant", "-created_at"],
                name="conflict_open_by_time",
            ),
        ),
        migrations.AddIndex(
            model_name="conflict",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)),
                fields=["tenant", "due_at"],
                name="conflict_due",
            ),
        ),
        migrations.AddIndex(
            model_name="conflict",
            index=models.Index(
                condition=models.Q(("error", ""), _negated=True),
                fields=["tenant"],
                name="conflict_failed",
            ),
        ),
        migrations.AddConstraint(
            model_name="conflict",
            constraint=tenants.models.SameTenant(
                "end_user", name="memory_conflict_end_user_tenant"
            ),
        ),
        migrations.AddConstraint(
            model_name="conflict",
            constraint=tenants.models.SameTenant("first", name="memory_conflict_first_tenant"),
        ),
        migrations.AddConstraint(
            model_name="conflict",
            constraint=tenants.models.SameTenant("second", name="memory_conflict_second_tenant"),
        ),
        migrations.AddConstraint(
            model_name="conflict",
            constraint=models.UniqueConstraint(
                fields=("first", "second"), name="one_conflict_a_pair"
            ),
        ),
        migrations.AddConstraint(
            model_name="conflict",
            constraint=models.CheckConstraint(
                condition=models.Q(("first__lt", models.F("second"))), name="pair_in_id_order"
            ),
        ),
        migrations.AddConstraint(
            model_name="citation",
            constraint=tenants.models.SameTenant("memory", name="memory_citation_memory_tenant"),
        ),
        migrations.AddConstraint(
            model_name="citation",
            constraint=tenants.models.SameTenant("message", name="memory_citation_message_tenant"),
        ),
        migrations.AddConstraint(
            model_name="citation",
            constraint=models.UniqueConstraint(
                fields=("memory", "message"), name="one_citation_a_message"
            ),
        ),
        migrations.AddIndex(
            model_name="triple",
            index=models.Index(fields=["tenant", "-created_at"], name="triple_by_time"),
        ),
        migrations.AddIndex(
            model_name="triple",
            index=models.Index(
                django.db.models.functions.comparison.Coalesce("end_user", "tenant"),
                models.F("subject_key"),
                models.F("predicate_key"),
                name="triple_from",
            ),
        ),
        migrations.AddIndex(
            model_name="triple",
            index=models.Index(
                django.db.models.functions.comparison.Coalesce("end_user", "tenant"),
                models.F("object_key"),
                models.F("predicate_key"),
                name="triple_to",
            ),
        ),
        migrations.AddIndex(
            model_name="triple",
            index=models.Index(
                django.db.models.functions.comparison.Coalesce("end_user", "tenant"),
                django.db.models.functions.comparison.Collate("subject_key", "POSIX"),
                django.db.models.functions.comparison.Collate("object_key", "POSIX"),
                name="triple_between",
            ),
        ),
        migrations.AddConstraint(
            model_name="triple",
            constraint=tenants.models.SameTenant("end_user", name="memory_triple_end_user_tenant"),
        ),
        migrations.AddConstraint(
            model_name="triple",
            constraint=tenants.models.SameTenant("memory", name="memory_triple_memory_tenant"),
        ),
        migrations.AddConstraint(
            model_name="triple",
            constraint=models.UniqueConstraint(
                fields=("fingerprint", "end_user", "memory", "tenant"),
                name="one_triple_a_source",
                nulls_distinct=False,
            ),
        ),
    ]
