"""Staff's second factor and OpenID Connect, both of which come from django-allauth."""

from typing import Any

from django.core.exceptions import ImproperlyConfigured

from config.settings import env

# allauth keeps spent codes and failed attempts here, and every process must know of them.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "django_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},  # Past this it would drop some before their time.
    }
}

MFA_ADAPTER = "staff.signin.factors.EncryptingAdapter"
MFA_TOTP_ISSUER = "Jide"
MFA_TOTP_TOLERANCE = 1  # A phone's clock may be half a minute off.
# For codes. They are counted apart from passwords, whose count a right password clears.
ACCOUNT_RATE_LIMITS = {"login_failed": "5/15m/key"}

# Only TLS vouches for the provider's answers, so plain HTTP must not leave this machine.
OIDC_ISSUER = env.url("OIDC_ISSUER", "https://", "http://127.0.0.1:", "http://localhost:")
OIDC_ISSUER = OIDC_ISSUER.rstrip("/")
OIDC_NAME = env.text("OIDC_NAME", "OpenID Connect")
_client_id, _secret = env.text("OIDC_CLIENT_ID"), env.text("OIDC_CLIENT_SECRET")
if bool(OIDC_ISSUER) != bool(_client_id):
    raise ImproperlyConfigured("JIDE_OIDC_ISSUER and JIDE_OIDC_CLIENT_ID go together.")
if len(OIDC_ISSUER) > 200 or "@" in OIDC_ISSUER:
    raise ImproperlyConfigured("JIDE_OIDC_ISSUER takes up to 200 characters, and no user name.")

_app = {
    # A subject means something only to its issuer, so another issuer's never finds an account.
    "provider_id": OIDC_ISSUER,
    "client_id": _client_id,
    "secret": _secret,
    "settings": {"server_url": OIDC_ISSUER, "oauth_pkce_enabled": True},
}
SOCIALACCOUNT_ADAPTER = "staff.signin.arrivals.ArrivalAdapter"
SOCIALACCOUNT_PROVIDERS: dict[str, Any] = {
    "openid_connect": {
        "provider_class": "staff.signin.provider.Provider",
        "APPS": [_app] if OIDC_ISSUER else [],
    }
}
