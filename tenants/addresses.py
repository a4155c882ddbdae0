"""Which addresses a tenant may have Jide call: public ones over HTTPS, and those that are listed.

Jide runs inside the operator's network, and must not be a way into it.
"""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.conf import settings
from django.utils.translation import gettext as _
from httpx2 import URL, InvalidURL

from tenants.errors import invalid

MAX_URL = 2000
PORTS = {"http": 80, "https": 443}

_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")  # Its last 32 bits are the IPv4 address that is reached.
# Some releases of Python call these global. The first is the host of every machine on Azure.
_SPECIAL = [
    ip_network(each)
    for each in ("168.63.129.16/32", "192.0.0.0/24", "192.88.99.0/24", "2002::/16", "3fff::/20")
]


class AddressRefused(Exception):
    """The message says why, and does not quote the address, which may hold a token."""


def validate_address(text: str, field: str) -> None:
    """Refuse now what would be refused when dialled. A name may come to resolve later.

    Call this outside a transaction, since it may wait for a name server.
    """
    try:
        url = URL(text)
        check_url(url)
        with suppress(OSError):
            dialable(url.raw_host.decode(), url.port or PORTS[url.scheme])
    except (InvalidURL, UnicodeError):
        raise invalid(field, _malformed(), "invalid") from None
    except AddressRefused as refusal:
        raise invalid(field, str(refusal), "address_refused") from None


def check_url(url: URL) -> None:
    is_whole = url.scheme in PORTS and url.host and (url.port is None or 0 < url.port < 2**16)
    if not is_whole or url.fragment or b"%" in url.raw_host:
        raise AddressRefused(_malformed())
    if url.userinfo:
        raise AddressRefused(_("An address may not hold a user name or a password."))
    if url.scheme == "http" and not _is_listed(url.raw_host.decode(), url.port or PORTS["http"]):
        raise AddressRefused(
            _("Use HTTPS, unless the operator lists this host in JIDE_ALLOWED_PRIVATE_HOSTS.")
        )


def dialable(host: str, port: int) -> list[str]:
    """The host's IP addresses, once checked. Dial these: the name may not resolve alike twice."""
    if _is_listed(host, port):
        return resolve(host)
    is_local = f".{host}".rstrip(".").endswith(".localhost")
    if is_local or not all(map(is_public, map(ip_address, found := resolve(host)))):
        raise AddressRefused(
            _("This host is not public. The operator can list it in JIDE_ALLOWED_PRIVATE_HOSTS.")
        )
    return found


def resolve(host: str) -> list[str]:
    if host.endswith(".invalid"):  # RFC 6761: no name server need be asked.
        raise socket.gaierror
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_kind, address in found]


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if address in _NAT64:
        return is_public(IPv4Address(address.packed[-4:]))
    is_unicast = address in _UNICAST if address.version == 6 else not address.is_multicast
    return is_unicast and address.is_global and not any(address in each for each in _SPECIAL)


def _is_listed(host: str, port: int) -> bool:
    host = host.lower()
    written = f"[{host}]" if ":" in host else host
    return not {host, written, f"{written}:{port}"}.isdisjoint(settings.ALLOWED_PRIVATE_HOSTS)


def _malformed() -> str:
    return _("Give a whole address, such as https://example.com/path.")
