"""Fetching the servers' programs, once, into a cache that every home shares."""

import asyncio
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from rumorscope.errors import Unavailable
from rumorscope_workers.stack.files import building
from rumorscope_workers.stack.processes import run

log = logging.getLogger(__name__)

NEO4J_VERSION = "5.26.30"
JAVA_VERSIONS = {"17", "21"}
SYSTEM_CACHE = Path("/var/cache/rumorscope")
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>rumorscope</groupId><artifactId>stack</artifactId><version>1</version>
  <dependencies><dependency>
    <groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{NEO4J_VERSION}</version>
  </dependency></dependencies>
</project>
"""


def user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "rumorscope"


def cached(folder: Path, fetch: Callable[[Path], None]) -> Path:
    """Return `folder`, after `fetch` has filled a draft of it if it was missing."""
    if folder.exists():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                log.info("Fetching %s into %s", folder.name, folder.parent)
                with building(folder) as draft:
                    fetch(draft)
    except Exception as error:  # rattler's errors share no narrower class
        raise Unavailable(f"Could not fetch {folder.name}: {error}") from error
    return folder


def conda(*specs: str, cache: Path | None = None) -> Path:
    """Install these conda-forge packages once, and return their folder. Every user may read and run them."""
    prefix = (cache or user_cache()) / "-".join(specs).replace("=", "-")

    async def install(draft: Path, downloads: str) -> None:
        import rattler

        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=Path(downloads, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records,
            draft,
            alternative_target_prefix=prefix,
            cache_dir=Path(downloads, "packages"),
            show_progress=False,
        )

    def fetch(draft: Path) -> None:
        # The caller's thread may run an event loop already, as in a notebook.
        with tempfile.TemporaryDirectory(dir=draft) as downloads, ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, install(draft, downloads)).result()
        run("chmod", "-R", "a+rX,go-w", draft)

    return cached(prefix, fetch)


def postgres() -> Path:
    """Return the folder of Postgres's programs."""
    if os.geteuid() != 0:
        return conda("postgresql=17") / "bin"
    # Root runs Postgres as another user, who cannot reach into root's own cache.
    if not SYSTEM_CACHE.exists():
        SYSTEM_CACHE.mkdir(exist_ok=True)
        SYSTEM_CACHE.chmod(0o755)
    return conda("postgresql=17", cache=SYSTEM_CACHE) / "bin"


def valkey() -> Path:
    return conda("valkey-server=9") / "bin/valkey-server"


def java_home() -> Path:
    """Return the home of the Java on PATH if Neo4j supports it, and else of a fetched one."""
    with suppress(OSError, Unavailable, KeyError):
        settings = dict(re.findall(r"(\S+) = (.*)", run("java", "-XshowSettings:properties", "-version")))
        if settings["java.specification.version"] in JAVA_VERSIONS:
            return Path(settings["java.home"])
    return _java_tools() / "lib/jvm"


def _java_tools() -> Path:
    return conda("openjdk=21", "maven=3")


def neo4j() -> Path:
    """Return the folder of Neo4j's jars."""

    def fetch(draft: Path) -> None:
        # The user's own Maven and Java are preferred, since they trust the user's certificates.
        maven = shutil.which("mvn") or _java_tools() / "bin/mvn"
        java = {} if shutil.which("java") else {"JAVA_HOME": str(java_home())}
        (draft / "pom.xml").write_text(POM)
        options = ["--batch-mode", "--quiet", "--strict-checksums", "-DoutputDirectory=lib"]
        run(maven, *options, COPY_JARS, cwd=draft, env=os.environ | java)

    return cached(user_cache() / f"neo4j-{NEO4J_VERSION}", fetch) / "lib"
