"""The arena as a program that ``mlagents-learn`` can start in the place of a Unity build.

It runs in ML-Agents' environment, through ``environments/player``. The trainer is the gRPC server,
and the player calls its one method in a loop: observations go in, and actions come back.
"""

import argparse
import io
import sys
from pathlib import Path
from typing import Any

import grpc
import numpy as np
from mlagents_envs.communicator_objects import command_pb2, observation_pb2
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
from mlagents_envs.communicator_objects.unity_rl_output_pb2 import UnityRLOutputProto
from mlagents_envs.communicator_objects.unity_to_external_pb2_grpc import UnityToExternalProtoStub
from PIL import Image

from xaibook.subjects.arena.scene import BRANCHES, Outcome
from xaibook.subjects.arena.simulator import REWARDS, Arena

BEHAVIOUR = "Arena?team=0"
_PROTOCOL = "1.5.0"
_OK = 200
_GREETING = {
    "name": "xaibook arena",
    "communication_version": _PROTOCOL,
    "package_version": "xaibook",
    "capabilities": {"baseRLCapabilities": True, "hybridActions": True},
}
_BRAIN = {
    "brain_name": BEHAVIOUR,
    "is_training": True,
    "action_spec": {"num_discrete_actions": len(BRANCHES), "discrete_branch_sizes": BRANCHES},
}


def _observation(frame: np.ndarray) -> dict[str, Any]:
    file = io.BytesIO()
    Image.fromarray(frame).save(file, "png", compress_level=1)
    return {
        "name": "camera",
        "shape": (3, *frame.shape[:2]),
        "dimension_properties": (1, 2, 2),  # The channels have no order; rows and columns do.
        "compression_type": observation_pb2.PNG,
        "compressed_data": file.getvalue(),
    }


def report(arena: Arena, rewards: np.ndarray, resolution: int) -> list[dict[str, Any]]:
    """An entry for each episode that has ended, and then, those restarted, one for each arena."""
    outcomes = arena.states["outcome"].copy()
    frames = arena.camera(resolution)
    ended = outcomes != Outcome.RUNNING
    entries = [
        {
            "id": i,
            "reward": rewards[i],
            "done": True,
            "max_step_reached": bool(outcomes[i] == Outcome.TIMED_OUT),
            "observations": [_observation(frames[i])],
        }
        for i in np.flatnonzero(ended)
    ]
    arena.reset(ended)
    return entries + [
        {"id": i, "reward": 0 if ended[i] else rewards[i], "observations": [_observation(frame)]}
        for i, frame in enumerate(arena.camera(resolution))
    ]


def serve(port: int, count: int, resolution: int, reward: str) -> None:
    """Play until the trainer says to stop."""
    options = [("grpc.enable_http_proxy", 0)]
    trainer = UnityToExternalProtoStub(grpc.insecure_channel(f"localhost:{port}", options))

    def exchange(**output: Any) -> Any:
        try:
            reply = trainer.Exchange(UnityMessageProto(header={"status": _OK}, unity_output=output))
        except grpc.RpcError as error:
            sys.exit(f"The trainer on port {port} has gone: {error.details()}")
        if reply.header.status != _OK or reply.unity_input.rl_input.command == command_pb2.QUIT:
            sys.exit()
        return reply.unity_input

    seed = exchange(rl_initialization_output=_GREETING).rl_initialization_input.seed
    arena = Arena(count, seed % 2**32, reward)
    order = exchange().rl_input
    introduction = {"brain_parameters": [_BRAIN]}
    while True:
        if order.command == command_pb2.RESET:
            arena.reset()
            rewards = np.zeros(count)
        else:
            actions = order.agent_actions[BEHAVIOUR].value
            rewards, _ = arena.step([list(action.discrete_actions) for action in actions])
        entries = UnityRLOutputProto.ListAgentInfoProto(value=report(arena, rewards, resolution))
        output = UnityRLOutputProto(agentInfos={BEHAVIOUR: entries})
        order = exchange(rl_output=output, rl_initialization_output=introduction).rl_input
        introduction = {}


def main() -> None:
    # The trainer discards a player's output, so a mistake in the flags goes to the log it names.
    unity = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    unity.add_argument("-logFile", type=Path, help="write errors to this file")
    log = unity.parse_known_args()[0].logFile
    if log:
        sys.stderr = log.open("w", buffering=1)

    parser = argparse.ArgumentParser("player", parents=[unity], allow_abbrev=False)
    parser.add_argument("-nographics", "-batchmode", action="store_true", help="ignored")
    parser.add_argument("--mlagents-port", type=int, required=True)
    # The prefix keeps the trainer from taking these for abbreviations of its own flags.
    parser.add_argument("--arena-count", type=int, default=16)
    parser.add_argument("--arena-resolution", type=int, default=48)
    parser.add_argument("--arena-reward", choices=REWARDS, default="shaped")
    flags = parser.parse_args()
    serve(flags.mlagents_port, flags.arena_count, flags.arena_resolution, flags.arena_reward)


if __name__ == "__main__":
    main()
