"""What a browser needs to install the page and to open it without a signal."""

import base64
import hashlib
import json
from pathlib import Path
from typing import Any

WEB = Path(__file__).parent
ICON_SIDES = (192, 512)
PAPER_COLOUR = "#f7f5ee"


def service_worker() -> str:
    """It changes whenever a file of the page does, which makes browsers fetch them all again."""
    static = sorted(path for path in (WEB / "static").rglob("[!.]*") if path.is_file())
    files = {"./": WEB / "index.html"} | {path.relative_to(WEB).as_posix(): path for path in static}
    hashes = json.dumps({address: _integrity(path.read_bytes()) for address, path in files.items()})
    version = hashlib.sha256(hashes.encode()).hexdigest()[:16]
    script = (WEB / "service-worker.js").read_text(encoding="utf-8")
    return f'const FILES = {hashes};\nconst VERSION = "{version}";\n\n{script}'


def app_manifest(name: str | None) -> dict[str, Any]:
    icon = {"type": "image/png", "purpose": "any maskable"}
    return {
        "name": name or "leafid",
        "start_url": "./",
        "display": "standalone",
        "background_color": PAPER_COLOUR,
        "theme_color": PAPER_COLOUR,
        "icons": [
            {"src": f"static/icon-{side}.png", "sizes": f"{side}x{side}", **icon} for side in ICON_SIDES
        ],
    }


def _integrity(content: bytes) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(content).digest()).decode()}"
