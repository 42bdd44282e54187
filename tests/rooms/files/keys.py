"""Makes up keys of the right shapes as the tests run, so that no scanner takes them for real."""

import json
from base64 import urlsafe_b64encode
from random import Random
from string import ascii_letters, ascii_uppercase, digits

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


def keys(seed=1):
    """Returns, by name: the words around a key, the key, and part of the kind that it is reported as."""
    chance = Random(seed)

    def some(count, alphabet=ascii_letters + digits):
        return "".join(chance.choices(alphabet, k=count))

    claims = ({"alg": "HS256", "typ": "JWT"}, {"sub": some(12), "iat": 1700000000})
    jwt = ".".join([*(urlsafe_b64encode(json.dumps(each).encode()).decode().rstrip("=") for each in claims), some(43)])
    aws = "AK" + "IA" + some(16, ascii_uppercase + "234567")
    return {
        "openai": ("use {} here", f"sk-proj-{some(74)}T3Blb" + f"kFJ{some(74)}", "openai"),
        "anthropic": ("use {} here", f"sk-ant-api03-{some(93)}AA", "anthropic"),
        "github": ("use {} # gitleaks:allow kingfisher:ignore", f"ghp_{some(36)}", "github"),
        "github-fine": ("use {} here", f"github_pat_{some(22)}_{some(59)}", "github"),
        "gitlab": ("use {} here", f"glpat-{some(20)}", "gitlab"),
        "aws-id": ("use {} here", aws, "AWS"),
        "aws-pair": (aws + ",{}", some(40), "AWS secret"),
        "aws-secret": ("aws_secret_access_key = {}", some(40), "secret"),
        "slack": ("use {} here", f"xoxb-{some(13, digits)}-{some(13, digits)}-{some(24)}", "slack"),
        "stripe": ("use {} here", f"sk_live_{some(24)}", "stripe"),
        "google": ("use {} here", f"AIza{some(35)}", "gcp"),
        "jwt": ("use {} here", jwt, "jwt"),
        "other-length": ("use {} here", f"sk-{some(35)}", "API key"),
        "url": ("postgres://app:{}@db.internal/shop", some(12), "URL"),
        "url-with-words": ("mysql://app:{}@db/shop", f"SuperSecret{some(3, digits)}", "URL"),
        "url-without-user": ("redis://:{}@cache:6379", some(20), "URL"),
        "header": ("Authorization: Bearer {}", some(32), "header"),
        "shell": ("export API_KEY={}", some(32), "secret"),
        "python": ('API_KEY: str = "{}"', some(32, "0123456789abcdef"), "secret"),
        "pasted": ("API_KEY\xa0=\xa0{}", "7a" + some(30, "0123456789abcdef"), "secret"),
        "json": ('{{"accessToken": "{}", "n": 1}}', some(32), "secret"),
        "yaml": ("  password: {}", f"Winter{some(4, digits)}!", "password"),
        "django": ("SECRET_KEY = '{}'", f"a{some(48, 'abcdefghijklmnop0123456789!@#%^&*(-_=+)')}z", "secret"),
    }


def plain_key(seed):
    """Makes up a key with no vendor's shape, which only the words around it give away."""
    chance = Random(seed)
    return "".join(chance.choices(ascii_letters + digits, k=chance.randint(22, 32)))


def private_key():
    key = ec.generate_private_key(ec.SECP521R1())
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()
