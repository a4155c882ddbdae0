from django.urls import path

from compliance.api import deletions, holds, links, records, retention

urlpatterns = [
    path("deletion-requests", deletions.RequestsView.as_view()),
    path("deletion-requests/<uuid:id>", deletions.RequestView.as_view()),
    path("deletion-requests/<uuid:id>/preview", deletions.PreviewView.as_view()),
    path("deletion-requests/<uuid:id>/approve", deletions.ApproveView.as_view()),
    path("deletion-requests/<uuid:id>/reject", deletions.RejectView.as_view()),
    path("deletion-requests/<uuid:id>/extend", deletions.ExtendView.as_view()),
    path("deletion-settings", deletions.SettingsView.as_view()),
    path("receipt-key", deletions.ReceiptKeyView.as_view()),
    path("holds", holds.HoldsView.as_view()),
    path("holds/<uuid:id>/release", holds.ReleaseView.as_view()),
    path("customers/link", links.LinkView.as_view()),
    path("customers/unlink", links.UnlinkView.as_view()),
    path("customers/ids", links.IdsView.as_view()),
    path("export", records.ExportView.as_view()),
    path("audit", records.EventsView.as_view()),
    path("audit/export", records.EventsExportView.as_view()),
    path("retention", retention.PolicyView.as_view()),
    path("retention/preview", retention.PreviewView.as_view()),
]
