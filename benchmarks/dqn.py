"""Our DQNs beside Stable-Baselines3's on Taxi: steps for each CPU-second, in one run.

All have the same 19 features, two hidden layers of 64, Adam, a batch of 64 and one update a step.
Run it on a quiet machine: ``python benchmarks/dqn.py``. ``docs/benchmarks.md`` has the figures.
"""

import time
from importlib import metadata

import gymnasium
import numpy as np
import pandas as pd
import typer
from _shared import Tiny
from stable_baselines3 import DQN

from xaibook.core.provenance import environment
from xaibook.core.workers import use_one_thread
from xaibook.subjects.taxi import task
from xaibook.vrail import Settings, train

SETTINGS = Settings.paper()


def ours(episodes: int, seed: int, compiled: bool) -> float:
    """A whole call, with its set-up and one fit of the potential."""
    start = time.process_time()
    settings = Settings.paper(cycles=1, episodes=episodes)
    run = train(task.make(), task.features, settings, seed=seed, compiled=compiled)
    return float(run.episodes["steps"].sum() / (time.process_time() - start))


def peer(steps: int, seed: int) -> float:
    """Its learning alone. It explores nearly always, as ours do at first, which is cheapest."""
    rows = task.ONE_HOT.astype(np.float32)
    space = gymnasium.spaces.Box(0, 1, rows.shape[1:])
    model = DQN(
        "MlpPolicy",
        gymnasium.wrappers.TransformObservation(task.make(), rows.__getitem__, space),
        learning_rate=SETTINGS.learning_rate,
        buffer_size=SETTINGS.memory,
        learning_starts=SETTINGS.batch,
        batch_size=SETTINGS.batch,
        train_freq=1,
        gradient_steps=1,
        target_update_interval=SETTINGS.refresh * task.STEP_LIMIT,
        exploration_final_eps=0.9,
        policy_kwargs={"net_arch": [SETTINGS.hidden] * 2},
        seed=seed,
        device="cpu",
    )
    start = time.process_time()
    model.learn(steps)
    return steps / (time.process_time() - start)


def warm_up() -> None:
    ours(1, seed=0, compiled=True)
    ours(1, seed=0, compiled=False)
    peer(200, seed=0)


def main(rounds: int = 3, steps: int = 4000, tiny: Tiny = False) -> None:
    use_one_thread()
    compiled_episodes = SETTINGS.episodes
    if tiny:
        rounds = 1
        steps = 200
        compiled_episodes = 1
    warm_up()
    trials = [
        {
            "Stable-Baselines3": peer(steps, seed),
            "ours, torch": ours(max(1, steps // task.STEP_LIMIT), seed, compiled=False),
            "ours, compiled": ours(compiled_episodes, seed, compiled=True),
        }
        for seed in range(rounds)
    ]
    speeds = pd.DataFrame(trials).median()
    table = pd.DataFrame({"steps a second": speeds, "ratio": speeds / speeds["Stable-Baselines3"]})
    print(environment(), f"stable-baselines3 {metadata.version('stable-baselines3')}", sep="\n")
    print(table.round(1).to_string())


if __name__ == "__main__":
    typer.run(main)
