from django.db import models
from django.utils import timezone


class SentForm(models.Model):
    """A form that has been acted on. Accounts are shared by all tenants, and so are these."""

    digest = models.CharField(primary_key=True, max_length=64)  # Keyed, so it tells no value.
    led_to = models.TextField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
