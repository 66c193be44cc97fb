"""Times `./run demo` in a fresh clone with empty caches, for the last release and for HEAD."""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
RELEASE = "4360c14"


class Start(NamedTuple):
    seconds: float
    to_advice: float
    longest_silence: float


def first_run(commit: str) -> Start:
    with tempfile.TemporaryDirectory(prefix="mpec-start-") as folder:
        clone, caches = Path(folder, "clone"), Path(folder, "caches")
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        subprocess.run(["git", "checkout", "--quiet", commit], cwd=clone, check=True)
        # Not this checkout's own environment.
        path = [each for each in os.get_exec_path() if not each.startswith(str(ROOT))]
        environment = {
            **os.environ,
            "PATH": os.pathsep.join(path),
            "PIP_CACHE_DIR": str(caches / "pip"),
            "COURSIER_CACHE": str(caches / "coursier"),
            "MPEC_HOME": str(caches / "mpec"),
            # sbt keeps itself under the JVM's home folder.
            "JAVA_TOOL_OPTIONS": f"-Duser.home={caches}",
        }
        started = time.perf_counter()
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(
            ["./run", "demo"], cwd=clone, env=environment, text=True, **streams
        ) as demo:
            lines = [(time.perf_counter() - started, line) for line in demo.stdout or ()]
        if demo.returncode:
            raise SystemExit("".join(line for _, line in lines))
    times = [0, *(at for at, line in lines if not line.startswith("Picked up"))]
    to_advice = next(at for at, line in lines if ": predicted" in line)
    return Start(times[-1], to_advice, max(after - before for before, after in pairwise(times)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    starts: dict[str, list[Start]] = {RELEASE: [], "HEAD": []}
    for _ in range(parser.parse_args().rounds):
        for commit, found in starts.items():
            found.append(first_run(commit))
            print(
                f"{commit:8}",
                *(f"{k} {v:.0f} s" for k, v in found[-1]._asdict().items()),
                sep="  ",
                flush=True,
            )
    before, after = (statistics.median(each.seconds for each in found) for found in starts.values())
    print(f"medians: {after:.0f} s against {before:.0f} s, a ratio of {after / before:.2f}")


if __name__ == "__main__":
    main()
