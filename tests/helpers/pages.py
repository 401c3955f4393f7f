"""Opens a report's page in headless Chromium."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="Chromium was not found")


def shown_page(page):
    """Return the page's HTML once its script has run."""
    words = [CHROMIUM, "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    words += [f"--user-data-dir={Path('browser').resolve()}", "--window-size=1400,900", "--timeout=60000"]
    words += ["--virtual-time-budget=20000", "--dump-dom", Path(page).resolve().as_uri()]
    return subprocess.run(words, check=True, capture_output=True, text=True, timeout=120).stdout


def ask_page(page, body):
    """Run the body of an async function in a copy of the page, and return its result."""
    script = f"""<script>
        const pause = () => new Promise((done) => setTimeout(done, 500));
        const texts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent);
        async function click(selector, words) {{
            [...document.querySelectorAll(selector)].find((node) => node.textContent.includes(words)).click();
            await pause();
        }}
        pause().then(async () => {{ {body} }}).catch(String).then((answer) => {{
            document.body.replaceChildren(JSON.stringify(answer));
        }});
    </script></body>"""
    text = re.sub(r"<meta http-equiv.*", "", Path(page).read_text("utf-8"))
    Path("driven.html").write_text(text.replace("</body>", script), "utf-8")
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", shown_page("driven.html"), re.DOTALL)[1]))


def page_data(page):
    """Return the data that the page holds."""
    return json.loads(re.search(r'id="data">(.*?)</script>', Path(page).read_text("utf-8"))[1])
