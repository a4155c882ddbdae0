from django.urls import path

from tenants.api import customers, keys, operator, views

urlpatterns = [
    path("status", views.StatusView.as_view()),
    path("status/retry", views.RetryView.as_view()),
    path("settings", views.SettingsView.as_view()),
    path("customers", customers.CustomersView.as_view()),
    path("keys", keys.KeysView.as_view()),
    path("keys/<uuid:id>", keys.KeyDetailView.as_view()),
    path("tenants", operator.TenantsView.as_view()),
    path("tenants/<uuid:id>", operator.TenantDetailView.as_view()),
    path("tenants/<uuid:id>/keys", operator.TenantKeysView.as_view()),
    path("tenants/<uuid:id>/keys/<uuid:key_id>", operator.TenantKeyView.as_view()),
]
