"""Forms as a browser would send them."""

from lxml import html


def form_in(page):
    """The values of the page's own form, with its hidden ones. None if it has no such form."""
    forms = html.fromstring(page.text).xpath("//*[@id='content']//form[@method='post']")
    if not forms:
        return None
    unfilled = forms[0].xpath(".//input[@type='hidden'][not(@value)]/@name")
    # A text box begins with a line break, which browsers drop.
    values = {name: value.removeprefix("\n") for name, value in forms[0].form_values()}
    return dict.fromkeys(unfilled, "") | values


def opened(browser, url):
    return form_in(browser.get(url))


def words_of(page, id="content"):
    """What is to be read in one part of a page."""
    return " ".join(html.fromstring(page.text).get_element_by_id(id).text_content().split())


def said(page):
    return [str(message) for message in page.context["messages"]]
