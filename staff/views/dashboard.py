from staff.access import ACCOUNTS
from staff.pages import Page
from staff.site import site


@site.page("", "index", ACCOUNTS)
class Dashboard(Page):
    template_name = "staff/page.html"
