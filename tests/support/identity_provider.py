"""An OpenID Connect provider on loopback, which checks what a real one would."""

import hashlib
import json
import runpy
import secrets
import threading
import time
from base64 import urlsafe_b64encode
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
import pytest

from config.settings import signin

CLIENT_ID, CLIENT_SECRET = "jide", secrets.token_hex(32)


class IdentityProvider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.person = {"sub": secrets.token_hex(8), "preferred_username": secrets.token_hex(8)}
        self.token_claims = {}  # To spoil the ID token with.
        self.is_down = False
        self.grants = {}

    def approve(self, address):
        """Where a browser that was sent to this address is sent back to."""
        asked = dict(parse_qsl(urlsplit(address).query))
        assert address.startswith(f"{self.issuer}/authorize?") and "openid" in asked["scope"]
        self.grants[code := secrets.token_hex(8)] = asked
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"

    def exchange(self, sent):
        asked = self.grants.pop(sent["code"], {})
        challenge = urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest())
        expected = asked.get("code_challenge"), asked.get("redirect_uri"), CLIENT_SECRET
        if (
            challenge.decode().rstrip("="),
            sent["redirect_uri"],
            sent["client_secret"],
        ) != expected:
            return 400, {"error": "invalid_grant"}
        claims = {"iss": self.issuer, "aud": CLIENT_ID, "exp": time.time() + 60}
        token = jwt.encode(claims | self.person | self.token_claims, CLIENT_SECRET)
        return 200, {"access_token": "access", "token_type": "Bearer", "id_token": token}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer = self.server.issuer
        if self.server.is_down:
            self.reply(503, {})
        elif self.path.startswith("/authorize"):
            back = escape(self.server.approve(issuer + self.path))
            self.reply(200, f'<link rel="icon" href="data:,"><a href="{back}">Allow</a>')
        elif self.path == "/userinfo":
            self.reply(200, self.server.person)
        else:
            paths = {"authorization": "authorize", "token": "token", "userinfo": "userinfo"}
            endpoints = {f"{name}_endpoint": f"{issuer}/{path}" for name, path in paths.items()}
            self.reply(200, {"issuer": issuer, "jwks_uri": f"{issuer}/keys", **endpoints})

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.reply(*self.server.exchange(dict(parse_qsl(body))))

    def reply(self, status, body):
        is_page = isinstance(body, str)
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if is_page else "application/json")
        self.end_headers()
        self.wfile.write((body if is_page else json.dumps(body)).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def start_provider(settings, monkeypatch):
    """Starts a provider, and makes it Jide's as an operator would."""
    running = []

    def start_provider():
        running.append(provider := IdentityProvider())
        threading.Thread(target=provider.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("JIDE_OIDC_ISSUER", provider.issuer)
        monkeypatch.setenv("JIDE_OIDC_CLIENT_ID", CLIENT_ID)
        monkeypatch.setenv("JIDE_OIDC_CLIENT_SECRET", CLIENT_SECRET)
        monkeypatch.setenv("JIDE_OIDC_NAME", "North ID")
        read = runpy.run_path(signin.__file__)
        for name in ("OIDC_ISSUER", "OIDC_NAME", "SOCIALACCOUNT_PROVIDERS"):
            setattr(settings, name, read[name])
        return provider

    yield start_provider
    for provider in running:
        provider.shutdown()
        provider.server_close()


@pytest.fixture
def provider(start_provider):
    return start_provider()
