from django.urls import path

from tenants.api import views

urlpatterns = [
    path("status", views.StatusView.as_view()),
    path("status/retry", views.RetryView.as_view()),
    path("settings", views.SettingsView.as_view()),
]
