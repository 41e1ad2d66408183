"""Have the real ``mlagents-learn`` train on the arena, from xaibook's own environment."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import yaml

from xaibook.core.errors import InputError, RunError, unknown
from xaibook.core.files import project_folder

_SUMMARY = re.compile(r"Step: (\d+)\..*Mean Reward: (-?\d+\.\d+)")
_LOG_TAIL = 1500  # Characters of each log that an error quotes.


@dataclass(frozen=True)
class Run:
    """What the trainer left: its own ONNX export, and what it printed."""

    policy: bytes
    log: str

    def curve(self) -> pd.DataFrame:
        """The mean reward of an episode, at each of the trainer's summaries."""
        rows = [(int(steps), float(reward)) for steps, reward in _SUMMARY.findall(self.log)]
        return pd.DataFrame(rows, columns=["steps", "mean_reward"])


def config_file(encoder: str) -> Path:
    """The trainer's settings that come with xaibook, for this encoder."""
    files = {file.stem: file for file in (project_folder() / "environments").glob("*.yaml")}
    if encoder not in files:
        raise unknown("trainer configuration", encoder, sorted(files))
    return files[encoder]


def require_trainer() -> None:
    """Refuse to go on unless ML-Agents' own environment is there."""
    if not (project_folder() / ".mlagents" / "bin" / "mlagents-learn").exists():
        raise InputError("ML-Agents is not set up. In a clone of xaibook, run: make mlagents")


def learn(
    settings: Path,
    resolution: int,
    steps: int,
    reward: str = "shaped",
    seed: int = 0,
    arenas: int = 16,
    **hyperparameters: Any,
) -> Run:
    """Train with ``environments/learn``, on a file of ``settings`` with these changes."""
    scripts = project_folder() / "environments"
    config = yaml.safe_load(settings.read_bytes())
    require_trainer()
    config["behaviors"]["Arena"]["max_steps"] = steps
    config["behaviors"]["Arena"]["hyperparameters"] |= hyperparameters
    flags = {"count": arenas, "resolution": resolution, "reward": reward}
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        command = [str(scripts / "learn"), "config.yaml", "--run-id=arena", f"--seed={seed}"]
        command += [f"--env={scripts / 'player'}", "--env-args"]
        command += [f"--arena-{name}={value}" for name, value in flags.items()]
        run = subprocess.run(
            command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        export = folder / "results" / "arena" / "Arena.onnx"
        if run.returncode or not export.exists():
            logs = [run.stdout, *(log.read_text() for log in folder.rglob("Player-*.log"))]
            raise RunError("mlagents-learn failed:\n" + "\n".join(log[-_LOG_TAIL:] for log in logs))
        return Run(export.read_bytes(), run.stdout)
