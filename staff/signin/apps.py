from allauth.account.apps import AccountConfig


class Accounts(AccountConfig):
    def ready(self) -> None:
        """allauth's own looks in MIDDLEWARE for what `admin_only` runs, and keeps from the API."""
