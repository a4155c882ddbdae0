from django.urls import path

from conversations.api import own_model, usage, views

urlpatterns = [
    path("messages", views.MessagesView.as_view()),
    path("sessions", views.SessionsView.as_view()),
    path("sessions/close", views.CloseView.as_view()),
    path("settings/model", own_model.OwnModelView.as_view()),
    path("settings/model/test", own_model.TrialView.as_view()),
    path("memories/<uuid:id>", views.MemoryView.as_view()),
    path("usage", usage.UsageView.as_view()),
    path("tenants/<uuid:id>/usage", usage.TenantUsageView.as_view()),
]
