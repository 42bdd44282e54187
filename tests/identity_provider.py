"""An OpenID Connect provider, at which whoever `person` describes is logged in."""

import json
import threading
import time
from base64 import urlsafe_b64encode
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

CLIENT, SECRET = "meetingroom", "the-client-secret"


class IdentityProvider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.key = f"http://127.0.0.1:{self.server_port}", rsa.generate_private_key(65537, 2048)
        self.person, self.claims = {"sub": "1", "preferred_username": "Sam", "email": "sam@room.test"}, {}
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, address = self.server, urlsplit(self.path)
        if address.path == "/authorization":
            provider.asked = asked = dict(parse_qsl(address.query))
            return self._answer(
                302, {}, Location=f"{asked['redirect_uri']}?{urlencode({'code': 'c', 'state': asked['state']})}"
            )
        endpoints = {f"{name}_endpoint": f"{provider.url}/{name}" for name in ("authorization", "token", "userinfo")}
        pages = {
            "/.well-known/openid-configuration": {
                "issuer": provider.url,
                "jwks_uri": f"{provider.url}/keys",
                **endpoints,
            },
            "/keys": {
                "keys": [{"kid": "k", **jwt.algorithms.RSAAlgorithm.to_jwk(provider.key.public_key(), as_dict=True)}]
            },
            "/userinfo": provider.person,
        }
        return self._answer(200 if address.path in pages else 404, pages.get(address.path))

    def do_POST(self):
        provider, form = self.server, dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        challenge = urlsafe_b64encode(sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
        if (form["client_secret"], challenge) != (SECRET, provider.asked["code_challenge"]):
            return self._answer(401, {"error": "invalid_client"})
        claims = {**provider.person, "iss": provider.url, "aud": CLIENT, "exp": time.time() + 60, **provider.claims}
        return self._answer(
            200, {"access_token": "a", "id_token": jwt.encode(claims, provider.key, "RS256", {"kid": "k"})}
        )

    def _answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
