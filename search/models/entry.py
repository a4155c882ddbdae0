from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models.functions import Coalesce

from tenants.models import EndUser, SameTenant, TenantModel


class Source(models.TextChoices):
    MEMORIES = "memories"
    MESSAGES = "messages"
    DOCUMENTS = "documents"


class Entry(TenantModel):
    """One searchable piece of a memory, message or document chunk. Its vector has the same id."""

    id = models.BigAutoField(primary_key=True)  # type: ignore[assignment]
    end_user = models.ForeignKey(
        EndUser, models.CASCADE, null=True, related_name="+", db_index=False
    )
    source = models.CharField(max_length=16, choices=Source)
    item_id = models.UUIDField(db_index=True)
    text = models.TextField()
    # The speaker's name, or the document's title and section.
    label = models.TextField(blank=True)
    # Hashes of the keywords, salted with the owner: each posting list holds one owner's entries.
    terms = ArrayField(models.BigIntegerField())
    # What ranking needs to know of the text: its number of keywords, whether it asks a question,
    # and whether it speaks in the first person.
    length = models.IntegerField(default=0)
    asks = models.BooleanField(default=False)
    personal = models.BooleanField(default=False)
    # The session or document, and the item's place in it, by which neighbours are found.
    thread = models.UUIDField(null=True)
    position = models.IntegerField(default=0)
    # The period in which the item holds. Afterwards only a search `as_of` that time sees it.
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True)
    importance = models.FloatField(default=0.5)
    # Decay is counted from here. Empty for what never decays.
    touched_at = models.DateTimeField(null=True)
    # The customer's later messages that seem to be on the same matter: for each id, how likely.
    followed_by = models.JSONField(default=dict)

    class Meta:
        constraints = [SameTenant("end_user")]
        indexes = [
            # A pending list would make writes cheaper, but every search would have to scan it.
            GinIndex(fields=["terms"], name="entry_by_term", fastupdate=False),
            # A rebuild walks the entries in this order.
            models.Index(fields=["end_user", "id"], name="entry_by_owner"),
            models.Index(fields=["thread", "position"], name="entry_in_thread"),
            models.Index(
                Coalesce("end_user", "tenant"), "source", "created_at", name="entry_in_corpus"
            ),
        ]

    def passage(self) -> str:
        """The text to embed."""
        return labelled(self.label, self.text)


def labelled(label: str, text: str) -> str:
    return f"{label}: {text}" if label else text
