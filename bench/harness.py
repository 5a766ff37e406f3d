"""What the benchmarks share."""

import json
import subprocess
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]


@cache
def built(bench: str) -> str:
    """Builds a benchmark in Rust, and gives its path. With `--workspace`, all share one build."""
    command = ["cargo", "bench", "--quiet", "--workspace", "--bench", bench, "--no-run"]
    lines = subprocess.check_output([*command, "--message-format", "json"], cwd=ROOT).splitlines()
    return next(filter(None, (json.loads(line).get("executable") for line in lines)))


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls a function in a new process, so that one library's threads cannot slow another's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()
