"""Goes round `rltui demo` and writes its screens to docs/images/ as SVG: python -m scripts.docs.make_screenshots"""

from __future__ import annotations

import asyncio
import html
import os
import re
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from textual.pilot import Pilot

from rltui.demo.workspace import demo_workspace
from rltui.planning.workbench import Workbench
from rltui.ui.app import Rltui
from rltui.ui.outcome import Outcome
from rltui.ui.plan.screen import PlanScreen

IMAGES = Path(__file__).parents[2] / "docs" / "images"
SIZE = (116, 34)
PATIENCE_SECONDS = 300


async def wait_to_see(pilot: Pilot[Outcome], text: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while text not in html.unescape(re.sub("<[^>]*>", "", pilot.app.export_screenshot())).replace("\xa0", " "):
        if time.monotonic() > deadline:
            raise SystemExit(f"The screen never showed {text!r}.")
        await asyncio.sleep(1)


async def save(pilot: Pilot[Outcome], name: str, title: str) -> None:
    await pilot.pause(1)
    svg = pilot.app.export_screenshot(title=title, simplify=True)
    # GitHub doesn't load an image's web fonts, so name installed ones, at the size where they fill a cell.
    svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code", "Menlo, DejaVu Sans Mono, Consolas").replace("font-size: 20px", "font-size: 20.27px")
    svg = svg.replace("<text ", '<text xml:space="preserve" ')
    (IMAGES / f"{name}.svg").write_text(svg, encoding="utf-8")


async def go_round(workbench: Workbench) -> None:
    async with Rltui(lambda: PlanScreen(workbench)).run_test(size=SIZE) as pilot:
        await wait_to_see(pilot, "1-9 fix")
        await pilot.press("down", "down", "down")
        await save(pilot, "plan", "rltui plan train.sh")
        await pilot.press("r")
        await wait_to_see(pilot, "Run anyway?")
        await pilot.press("y")
        await wait_to_see(pilot, "✗ failed")
        await wait_to_see(pilot, "1-9 fix")
        await save(pilot, "monitor", "rltui run train.sh (a simulated trainer)")


def main() -> None:
    IMAGES.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as settings:
        os.environ.update(XDG_CONFIG_HOME=settings, COLORTERM="truecolor", LC_ALL="C.UTF-8")
        os.environ.pop("NO_COLOR", None)
        with demo_workspace() as request:
            # By name, so that no path of this machine is in the pictures.
            python = Path(sys.executable)
            os.environ["PATH"] = f"{python.parent}{os.pathsep}{os.environ['PATH']}"
            asyncio.run(go_round(Workbench(replace(request, variables=dict.fromkeys(request.variables, python.name)))))


if __name__ == "__main__":
    main()
