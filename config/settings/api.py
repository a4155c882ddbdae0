"""The REST API and its limits."""

from config.settings import env
from config.settings.env import Count

RATE_LIMIT = env.parse("RATE_LIMIT", Count, 500)  # Requests a second, for each key.
DATA_UPLOAD_MAX_MEMORY_SIZE = env.parse("MAX_REQUEST_MB", Count, 20) * 2**20
FILE_UPLOAD_HANDLERS = ["documents.uploads.BoundedUploadHandler"]
DATA_UPLOAD_MAX_NUMBER_FILES = 1
# Models that gateway clients may name, beside JIDE_LLM_MODEL. If empty, all get that one.
GATEWAY_MODELS = env.names("GATEWAY_MODELS")

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["tenants.api.auth.KeyAuthentication"],
    "DEFAULT_PARSER_CLASSES": ["tenants.api.parsers.BoundedJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["tenants.api.renderers.FastJSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "tenants.api.parsers.AlwaysAnswerJSON",
    "DEFAULT_SCHEMA_CLASS": "tenants.api.schema.RouteSchema",
    "EXCEPTION_HANDLER": "tenants.api.errors.handle_exception",
    "UNAUTHENTICATED_USER": None,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Jide",
    "DESCRIPTION": "Long-term memory for customer-service bots.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_AUTHENTICATION": [],
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "POSTPROCESSING_HOOKS": [],
}
