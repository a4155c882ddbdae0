from staff.views import accounts, dashboard  # noqa: F401
