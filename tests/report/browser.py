"""Opens a page in headless Chromium, which can resolve no name."""
import shutil
import subprocess
import unittest

CHROMIUM = shutil.which("chromium")
needs_chromium = unittest.skipUnless(CHROMIUM, "chromium is not installed")


def dom_of(folder, page):
    """The page's markup once its scripts have run. The last must leave SEEN in its body."""
    (folder / "page.html").write_text(page, encoding="utf-8")
    done = subprocess.run(
        [CHROMIUM, "--headless", "--no-sandbox", "--disable-gpu", "--no-first-run",
         "--disable-dev-shm-usage", "--disable-background-networking",
         "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND",
         f"--user-data-dir={folder}/profile", "--dump-dom", (folder / "page.html").as_uri()],
        capture_output=True, encoding="utf-8", timeout=120)
    if "<body>SEEN" not in done.stdout:
        raise AssertionError(done.stderr[-2000:])
    return done.stdout
