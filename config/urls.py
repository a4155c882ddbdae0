from django.urls import include, path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

APPS_WITH_ROUTES = [
    "bots",
    "recall",
    "conversations",
    "memory",
    "documents",
    "compliance",
    "webhooks",
    "tenants",
]

urlpatterns = [
    *(path("api/v1/", include(f"{app}.urls")) for app in APPS_WITH_ROUTES),
    path("api/schema", SpectacularAPIView.as_view(), name="schema"),
    path("api/docs", SpectacularSwaggerSplitView.as_view(), name="api-docs"),
    path("", include("runtime.health")),
    path("admin/", include("staff.urls")),
    path("", RedirectView.as_view(pattern_name="admin:index")),
]

handler400 = "tenants.api.errors.bad_request"
handler404 = "tenants.api.errors.not_found"
handler500 = "tenants.api.errors.server_error"
