from django.urls import path

from memory.api import views

urlpatterns = [
    path("triples", views.TriplesView.as_view()),
    path("triples/<uuid:id>", views.TripleView.as_view()),
    path("aliases", views.AliasesView.as_view()),
    path("aliases/<uuid:id>", views.AliasView.as_view()),
    path("graph/search", views.GraphSearchView.as_view()),
]
