from django.urls import path

from bots.api import gateway, memories, reading, tools

urlpatterns = [
    path("search", reading.SearchView.as_view()),
    path("context", reading.ContextView.as_view()),
    path("memories", memories.MemoriesView.as_view()),
    path("memories/<uuid:id>", memories.MemoryView.as_view()),
    path("memories/<uuid:id>/history", memories.HistoryView.as_view()),
    path("memories/<uuid:id>/archive", memories.ArchiveView.as_view()),
    path("memories/<uuid:id>/restore", memories.RestoreView.as_view()),
    path("chat/completions", gateway.CompletionsView.as_view()),
    path("models", gateway.ModelsView.as_view()),
    path("tools", tools.ToolsView.as_view()),
    path("tools/call", tools.CallView.as_view()),
    path("mcp", tools.McpView.as_view()),
    path("feedback", memories.FeedbackView.as_view()),
]
