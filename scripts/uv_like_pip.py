"""Runs uv with the package sources that pip is configured with, since uv reads none of pip's settings.

uv links each package from its cache, so a second environment costs seconds and almost no disk.
"""

import os
import subprocess
import sys
from ast import literal_eval

VARIABLES = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_INDEX",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
    "timeout": "UV_HTTP_TIMEOUT",
    "default-timeout": "UV_HTTP_TIMEOUT",
}
SECTIONS = ("global", "install", ":env:")  # a later one wins


def pip_settings() -> dict[str, str]:
    listed = subprocess.check_output([sys.executable, "-m", "pip", "config", "list"], text=True)
    lines = dict(line.split("=", 1) for line in listed.splitlines())
    return {
        key.removeprefix(f"{section}."): literal_eval(value).strip()
        for section in SECTIONS
        for key, value in lines.items()
        if key.startswith(f"{section}.")
    }


def main() -> int:
    settings = pip_settings()
    variables = {VARIABLES[name]: value for name, value in settings.items() if name in VARIABLES}
    for name, separator in (("UV_INDEX", " "), ("UV_INSECURE_HOST", " "), ("UV_FIND_LINKS", ",")):
        if name in variables:
            variables[name] = separator.join(variables[name].split())
    variables["UV_INDEX_STRATEGY"] = "unsafe-best-match"  # pip's way: look in every index
    no_index = ["--no-index"] if settings.get("no-index", "").lower() in ("1", "true", "yes", "on") else []
    return subprocess.call([sys.executable, "-m", "uv", *sys.argv[1:], *no_index], env=variables | os.environ)


if __name__ == "__main__":
    sys.exit(main())
