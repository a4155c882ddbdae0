from django.urls import path

from webhooks import api

urlpatterns = [
    path("webhooks", api.WebhooksView.as_view()),
    path("webhooks/<uuid:id>", api.WebhookView.as_view()),
    path("webhooks/<uuid:id>/deliveries", api.DeliveriesView.as_view()),
]
