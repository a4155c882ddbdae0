from django.urls import path

from documents import api

urlpatterns = [
    path("documents", api.DocumentsView.as_view()),
    path("documents/<uuid:id>", api.DocumentView.as_view()),
    path("documents/<uuid:id>/chunks", api.ChunksView.as_view()),
]
