"""A running Quarto that renders report.qmd once for each set of pieces that it is handed.

Half of a render is Quarto's start. So a run starts its presses before it reads any data, and keeps them.
"""

import atexit
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from leastwise.errors import InputError

WRITERS = {"html": "html", "pdf": "typst", "docx": "docx"}
STACK_LINE = re.compile(r"\s+at .*|\s*[Ss]tack ?trace(back)?:.*|\t.*: in .*|\t\(\.\.\..*|\s*")
SETTINGS_ECHO = re.compile(r"(?m)^(pandoc|metadata) *\n(  .*\n)*")


def program() -> str:
    if found := shutil.which("quarto"):
        return found
    raise InputError(
        "Quarto is not installed, or not on the PATH.",
        "Get it from https://quarto.org/docs/get-started/, or with `conda install -c conda-forge quarto` "
        "in an activated environment.",
    )


def variables(font_folders: Iterable[Path]) -> dict[str, str]:
    # A fixed date gives the same bytes for the same inputs. The filter waits only while we live.
    own = os.environ | {"SOURCE_DATE_EPOCH": "946684800", "LEASTWISE_PROCESS": str(os.getpid())}
    own["TYPST_FONT_PATHS"] = os.pathsep.join(map(str, sorted(font_folders)))
    # conda-forge names a parser that is not there, and Quarto then falls back on a slow one.
    if "DENO_DOM_PLUGIN" in own and not Path(own.get("QUARTO_DENO_DOM", "")).is_file():
        own["QUARTO_DENO_DOM"] = own["DENO_DOM_PLUGIN"]
    return own


class Press:
    def __init__(
        self,
        files: Mapping[str, bytes],
        suffix: str,
        options: list[str],
        copies: int = 1,
        fonts: Iterable[Path] = (),
    ) -> None:
        command = [program(), "render", *["report.qmd"] * copies, "--to", WRITERS[suffix], *options]
        self.folder = Path(tempfile.mkdtemp(prefix="leastwise-"))
        # Quarto moves each finished file there in one go, which is how we know that it is whole.
        self.output, self.log = self.folder / f"_done/report.{suffix}", self.folder / "_log"
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content)
        os.mkfifo(self.folder / "_ready")
        # Open for reading too, so that this never waits for the filter.
        self.ready = (self.folder / "_ready").open("r+b", buffering=0)
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [*command, "--output-dir", self.output.parent.name, "--no-clean"],
                cwd=self.folder,
                # Its own temporary files go with the folder, even when it is stopped midway.
                env=variables(fonts) | {"TMPDIR": str(self.folder)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        atexit.register(self.close)

    def render(self, pieces: str) -> bytes:
        (self.folder / "_pieces.json").write_text(pieces, "utf-8")
        self.ready.write(b"\n")
        while self.process.poll() is None and not self.output.exists():
            time.sleep(0.015)
        if not self.output.exists():
            said = (
                cause(self.log.read_text("utf-8", "replace"))
                or f"nothing, with status {self.process.returncode}."
            )
            raise InputError("Quarto could not render the report.", f"It says: {said}")
        content = self.output.read_bytes()
        self.output.unlink()
        return content

    def close(self) -> None:
        if self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        self.ready.close()
        shutil.rmtree(self.folder, ignore_errors=True)


def cause(output: str) -> str:
    """Quarto prints its settings first, and its error twice, each time with a stack."""
    lines = SETTINGS_ECHO.sub("", re.sub(r"\x1b\[[\d;]*m", "", output)).splitlines()
    return "\n".join(dict.fromkeys(line for line in lines if not STACK_LINE.fullmatch(line)))[:1500]
