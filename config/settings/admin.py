"""The pages that staff use."""

from datetime import timedelta
from pathlib import Path

from config.settings.core import STATIC_URL

_CONFIG = Path(__file__).parent.parent

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "staff.middleware.admin_only",
]
SILENCED_SYSTEM_CHECKS = [
    # These look in MIDDLEWARE for what `admin_only` runs, and the site checks CSRF on each view.
    *("admin.E408", "admin.E409", "admin.E410", "axes.W002", "security.W003"),
    "axes.W006",  # It asks for a lock on addresses; see below.
]

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [_CONFIG.parent / "staff/locale"]  # One catalogue serves all the apps.
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600

SESSION_COOKIE_AGE = 12 * 3600
LOGIN_REDIRECT_URL = "admin:index"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword", "UserAttributeSimilarity")
]
# Behind a proxy everyone has one address, so it is the account that is locked.
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
# `next` can name a customer.
AXES_SENSITIVE_PARAMETERS = ["username", "ip_address", "next", "code"]
AXES_LOCKOUT_TEMPLATE = "staff/locked_out.html"

UNFOLD = {
    "SITE_TITLE": "Jide",
    "SITE_HEADER": "Jide",
    "SITE_SYMBOL": "psychology",
    "SITE_URL": None,
    "SITE_FAVICONS": [{"rel": "icon", "href": f"{STATIC_URL}staff/icon.svg"}],
    "SHOW_LANGUAGES": True,
    "ACCOUNT": {"navigation": "staff.signin.context.account_links"},
    "STYLES": [f"{STATIC_URL}staff/staff.css"],
    "SCRIPTS": [f"{STATIC_URL}staff/staff.js"],
    "COLORS": {
        "primary": {
            "50": "#f0fdfa",
            "100": "#ccfbf1",
            "200": "#99f6e4",
            "300": "#5eead4",
            "400": "#2dd4bf",
            "500": "#14b8a6",
            "600": "#0f766e",
            "700": "#115e59",
            "800": "#134e4a",
            "900": "#0b3b38",
            "950": "#042f2e",
        }
    },
}

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # The top-level folder of a checkout, which a wheel carries inside `config`.
        "DIRS": [_CONFIG / "templates", _CONFIG.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "staff.signin.context.provider",
            ]
        },
    }
]
