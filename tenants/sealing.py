"""Encrypting the secrets that Jide must read back, with a key that no backup holds."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from tenants.scope import current_tenant


def seal(secret: str, *, for_address: str) -> str:
    """It opens only in this tenant and for this address, so it is never sent to another."""
    return _cipher(for_address).encrypt(secret.encode()).decode()


def unseal(sealed: str, *, for_address: str) -> str | None:
    """None if it does not open, as after a change of SECRET_KEY."""
    try:
        return _cipher(for_address).decrypt(sealed.encode()).decode()
    except InvalidToken:
        return None


def cipher(purpose: str, scope: str = "") -> Fernet:
    key = salted_hmac(f"jide.{purpose}", scope, algorithm="sha256")
    return Fernet(urlsafe_b64encode(key.digest()))


def _cipher(address: str) -> Fernet:
    return cipher("sealing", f"{current_tenant().id} {address}")
