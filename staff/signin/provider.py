"""The OpenID Connect provider, as allauth's client sees it."""

from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.http import Http404, HttpRequest
from django.urls import reverse


class Client(OpenIDConnectOAuth2Adapter):
    def get_callback_url(self, request: HttpRequest, app: object) -> str:
        return request.build_absolute_uri(reverse("admin:oidc_callback"))


class Provider(OpenIDConnectProvider):
    oauth2_adapter_class = Client


def get_provider(request: HttpRequest) -> Provider:
    if not settings.OIDC_ISSUER:
        raise Http404
    return get_adapter(request).get_provider(request, settings.OIDC_ISSUER)
