from importlib import import_module
from importlib.util import find_spec

from django.urls import path

from staff import views  # noqa: F401 (each of its modules adds pages to the site)
from staff.site import site

# The importer's pages go in staff/imports/pages.py: @site.page("imports/", "imports", ADMINS)
if find_spec("staff.imports") and find_spec("staff.imports.pages"):
    import_module("staff.imports.pages")

urlpatterns = [path("", site.urls)]
