"""The guard on addresses that a tenant gives: as values, and on servers of the test's own."""

import gzip
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import IPv6Address, ip_address

import httpx2
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.core.exceptions import ValidationError
from hypothesis import given
from hypothesis import strategies as st

from tenants import dialling
from tenants.addresses import AddressRefused, is_public, validate_address
from tenants.dialling import guarded_client
from tests.support.outbound import Receiver, trickle

PUBLIC = "93.184.216.34"


def refusal(url):
    try:
        validate_address(url, "url")
    except ValidationError as error:
        return error.message_dict["url"][0]
    return None


def post(url, timeout=30):
    with guarded_client() as client:
        return client.post(url, content=b"{}", timeout=timeout)


@pytest.mark.parametrize(
    "host",
    [
        *("127.0.0.1", "127.1", "2130706433", "0x7f.0.0.1", "0.0.0.0", "0", "10.0.0.7"),
        *("172.16.0.1", "192.168.1.1", "169.254.169.254", "100.100.100.200", "168.63.129.16"),
        *("192.0.0.192", "198.18.0.1", "224.0.0.1", "255.255.255.255", "[::1]", "[::]"),
        *("[fe80::1]", "[fec0::1]", "[fd00:ec2::254]", "[ff02::1]", "[::ffff:10.0.0.7]"),
        *("[::10.0.0.7]", "[64:ff9b::10.0.0.7]", "[64:ff9b:1::1]", "[2002:a00:7::]", "[2001::1]"),
        *("localhost", "LOCALHOST.", "app.localhost", "inside.test", "mixed.test"),
    ],
)
def test_a_host_that_is_not_public_is_refused(host, network):
    network.names = {"inside.test": ["10.0.0.7"], "mixed.test": [PUBLIC, "::1"]}

    assert "not public" in refusal(f"https://{host}/v1")


@pytest.mark.parametrize(
    ("url", "says"),
    [
        ("http://crm.test/", "Use HTTPS"),
        ("https://me:hunter2@crm.test/", "password"),
        ("https://crm.test@10.0.0.7/", "password"),
        *((url, "whole address") for url in ("crm.test", "file:///etc/hosts", "https://", "")),
        *((f"https://{rest}", "whole address") for rest in ("a:0", "a:99999", "a:b", "a/#b")),
        *((f"https://{rest}", "whole address") for rest in ("a b", "a/\r\nb", "[fe80::1%25lo]")),
        ("https://" + "a" * 70 + ".test", "whole address"),
    ],
)
def test_an_address_of_the_wrong_form_is_refused_with_the_reason(url, says):
    assert says in refusal(url)


@pytest.mark.parametrize(
    "host", [PUBLIC, "[2606:2800::1]", f"[64:ff9b::{PUBLIC}]", "crm.test:8443", "例子.test"]
)
def test_a_public_host_is_taken_and_so_is_a_name_that_does_not_resolve_yet(host, network):
    network.names = {"crm.test": [PUBLIC]}

    assert refusal(f"https://{host}/hook?token=1") is None
    assert network.dialled == []


@given(st.ip_addresses(v=4))
def test_no_way_of_writing_an_address_in_ipv6_makes_it_public(address):
    forms = [f"::ffff:{address}", f"::{address}", f"64:ff9b::{address}"]
    forms.append(IPv6Address(b"\x20\x02" + address.packed + bytes(10)))

    assert is_public(address) or not any(is_public(ip_address(form)) for form in forms)


@given(st.sampled_from(["", "https://", "http://[", "https://xn--"]), st.text())
def test_any_text_is_refused_with_a_reason_or_is_an_https_address(start, rest):
    assert refusal(start + rest) or httpx2.URL(start + rest).scheme == "https"


def test_a_listed_host_may_be_private_and_plain_but_only_as_it_is_listed(settings, network):
    settings.ALLOWED_PRIVATE_HOSTS = ["crm.test", "10.0.0.7:8000", "::1"]
    network.names = {"crm.test": ["10.0.0.8"], "alias.test": ["10.0.0.7"]}

    taken = ["http://CRM.test:81/", "http://10.0.0.7:8000/", "https://[::1]/"]
    refused = ["https://10.0.0.7/", "https://10.0.0.8/", "https://alias.test:8000/"]
    assert [url for url in taken + refused if refusal(url)] == refused


def test_the_address_that_was_checked_is_the_one_dialled_and_it_is_checked_each_time(network):
    network.names["crm.test"] = [PUBLIC]
    with pytest.raises(httpx2.ConnectError):
        post("https://crm.test/")

    network.names["crm.test"] = ["10.0.0.7"]
    with pytest.raises(AddressRefused):
        post("https://crm.test/")

    assert network.dialled == [PUBLIC]


def test_a_host_that_is_no_longer_listed_is_not_called(serve, settings, network):
    receiver = serve(Receiver())
    settings.ALLOWED_PRIVATE_HOSTS = []

    for url in (receiver.url, receiver.url.replace("http", "https")):
        with pytest.raises(AddressRefused):
            post(url)
    assert network.dialled == []


def test_neither_a_redirect_nor_a_proxy_in_the_environment_is_followed(serve, monkeypatch):
    receiver, elsewhere = serve(Receiver()), serve(Receiver())
    receiver.answers.append(lambda handler: handler.answer(307, Location=elsewhere.url))
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, elsewhere.url.removesuffix("/hook"))
    monkeypatch.setenv("no_proxy", "other.test")

    assert post(receiver.url).status_code == 307
    assert (len(receiver.received), elsewhere.received) == (1, [])


@pytest.mark.parametrize("opening", [b"HTTP/1.1 200 OK\r\nSlow: ", b"HTTP/1.1 500 No\r\n\r\n"])
def test_a_trickle_does_not_put_off_the_timeout(serve, opening):
    receiver = serve(Receiver())
    receiver.answers.append(trickle(opening))

    with pytest.raises(httpx2.TimeoutException):
        post(receiver.url, timeout=0.2)


def test_a_reply_is_neither_unpacked_nor_read_without_end(serve):
    receiver, packed = serve(Receiver()), gzip.compress(bytes(2**20))
    receiver.answers.append(lambda handler: handler.answer(200, packed, Content_Encoding="gzip"))
    receiver.answers.append(lambda handler: handler.answer(500, bytes(2**20)))

    assert post(receiver.url).content == packed
    assert len(post(receiver.url).content) == dialling.LONGEST_ERROR


def certificate_for(name, path):
    key, now = Ed25519PrivateKey.generate(), datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    validity = now - timedelta(days=1), now + timedelta(days=1)
    unsigned = x509.CertificateBuilder(subject, subject, key.public_key(), 1, *validity)
    unsigned = unsigned.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), False)
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    path.write_bytes(unsigned.sign(key, None).public_bytes(pem) + private)
    return path


def test_the_certificate_must_be_for_the_name_though_an_address_is_dialled(
    serve, settings, network, tmp_path, monkeypatch
):
    certificate = certificate_for("crm.test", tmp_path / "crm.pem")
    receiver, tls = Receiver(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    receiver.socket = tls.wrap_socket(receiver.socket, server_side=True)
    port = serve(receiver).server_port
    monkeypatch.setattr(dialling, "_tls", lambda: ssl.create_default_context(cafile=certificate))
    settings.ALLOWED_PRIVATE_HOSTS = ["crm.test", "other.test"]
    network.names = dict.fromkeys(settings.ALLOWED_PRIVATE_HOSTS, ("::1", "127.0.0.1"))

    assert post(f"https://crm.test:{port}/").status_code == 204
    with pytest.raises(httpx2.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
        post(f"https://other.test:{port}/")
