import json
from base64 import b64decode
from io import StringIO

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command

from compliance import receipts
from tenants.actions import change_settings
from tenants.audit import OPERATOR
from tests.compliance.people import populate


@pytest.fixture
def verify(tmp_path):
    def verify(content, *options):
        path, output = tmp_path / "receipt.json", StringIO()
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        call_command("verify_receipt", path, *options, stdout=output)
        return output.getvalue()

    return verify


def test_a_receipt_names_nobody_and_is_checked_with_the_public_key_alone(erase, bot, tenant):
    change_settings(actor=OPERATOR, name=f"北店 {tenant.name}")
    populate("mei-7f3a")
    receipt = erase("mei-7f3a")["receipt"]
    key = Ed25519PublicKey.from_public_bytes(b64decode(bot.get("receipt-key").json()["public_key"]))

    signature = b64decode(receipt.pop("signature"))
    signed = json.dumps(receipt, sort_keys=True, separators=(",", ":"), ensure_ascii=False)

    key.verify(signature, signed.encode())
    assert "mei-7f3a" not in signed
    assert "KX-4471" not in signed
    assert receipt["out_of_reach"].keys() >= {"backups", "postgres", "model_provider"}
    assert "conversations_message" in receipt["checks"]["postgres_tables_read"]


def test_a_receipt_keeps_its_format_and_uses_the_names_of_its_request(erase, tenant):
    request = erase()
    receipt = request["receipt"]

    assert receipt.keys() == {
        *("version", "request_id", "tenant_id", "tenant_name", "person_hash", "regime"),
        *("received_at", "due_at", "approved_by", "approved_at", "erased_at", "completed_at"),
        *("counts", "checks", "out_of_reach", "algorithm", "public_key", "signature"),
    }
    assert (receipt["version"], receipt["tenant_name"]) == (1, tenant.name)
    assert receipt["request_id"] == request["id"]
    assert receipt["person_hash"] == request["person_hash"]


def test_a_change_to_any_part_of_a_receipt_is_noticed(erase):
    receipt = erase()["receipt"]

    for name in [*receipt, "added"]:
        with pytest.raises(ValidationError):
            receipts.verify(receipt | {name: "AAAA"}, receipts.public_key())


def test_the_command_takes_a_receipt_or_its_request_however_it_was_saved(erase, verify):
    request = erase()
    resaved = json.dumps(request["receipt"], indent=4).replace("\n", "\r\n").encode("utf-8-sig")

    assert verify(request) == verify(request["receipt"]) == verify(resaved)
    assert verify(request).startswith("This receipt is valid")


def test_a_receipt_outlives_a_change_of_the_secret_key(erase, verify, officer, settings):
    receipt = erase()["receipt"]
    settings.SECRET_KEY = "another"
    (earlier,) = officer.get("receipt-key").json()["earlier_keys"]

    with pytest.raises(CommandError, match="another key"):
        verify(receipt)
    assert "valid" in verify(receipt, "--public-key", earlier)
    assert (
        officer.get("deletion-requests", user_id="mei").json()["results"][0]["receipt"] == receipt
    )


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"", [], "not JSON"),
        (b"%PDF\xff", [], "not JSON"),
        ([], [], "not a receipt"),
        ({"status": "pending", "receipt": None}, [], "not a receipt"),
        ({"signature": "AAAA"}, ["--public-key", "钥匙"], "32 bytes"),
    ],
)
def test_the_command_says_what_is_wrong_with_its_input(verify, content, options, cause):
    with pytest.raises(CommandError, match=cause):
        verify(content, *options)
