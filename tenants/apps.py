from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class TenantsConfig(AppConfig):
    name = "tenants"

    def ready(self) -> None:
        # Each app declares its kinds of background work there, and the web process counts them.
        autodiscover_modules("tasks")
