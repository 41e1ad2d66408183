"""The diagrams of how chapter 1's agents are trained and exported."""

from itertools import pairwise

from helpers.diagrams import Diagram
from helpers.style import BLUE, GREEN, GREY, ORANGE, PINK


def ppo_loop() -> Diagram:
    """An actor-critic, and the three steps that train it."""
    panel = Diagram(
        290,
        "A loop. The actor plays a rollout. The critic's values turn its rewards into advantages. "
        "A clipped update moves the network towards the actions with an advantage.",
    )
    panel.frame(180, 48, 350, 90, "One network, two heads")
    actor = panel.box(85, 58, "Actor", "a chance per action", width=140)
    critic = panel.box(275, 58, "Critic", "the reward to come", width=140, colour=PINK)
    play = panel.box(85, 160, "1. Play", "a rollout", width=120, colour=GREEN)
    judge = panel.box(275, 160, "2. Judge", "better or worse?", width=120, colour=GREEN)
    update = panel.box(180, 258, "3. Update", "but not far", width=120, colour=GREEN)
    panel.arrow(actor, play, "actions")
    panel.arrow(critic, judge, "values")
    panel.arrow(play, judge, "rewards")
    panel.arrow(judge, update, via=[(275, 258)])
    panel.label(281, 220, "advantages", anchor="start", size=12)
    panel.arrow(update, (12, 96), via=[(12, 258)], colour=ORANGE)
    panel.label(20, 246, "new weights", anchor="start", size=12, colour=ORANGE)
    return panel


def credit(decay: float) -> Diagram:
    """How one TD error is shared among the decisions before it. ``decay`` is γλ."""
    shares = [decay**2, decay, 1]
    panel = Diagram(
        170,
        "Three decisions: turn, forward and jump. Only the jump has a TD error, of 1. Its "
        f"advantage is 1, and those before it get {decay:.2f} and {decay**2:.2f}.",
    )
    for y, name in ((20, "Decision"), (70, "TD error δ"), (125, "Advantage A")):
        panel.label(0, y, name, anchor="start", size=12, bold=True)
    ends = []
    for x, action, share in zip((120, 220, 320), ("turn", "forward", "jump"), shares, strict=True):
        panel.box(x, 20, action, width=70, colour=GREY)
        error = panel.circle(x, 70, str(int(share == 1)), radius=14, colour=PINK)
        ends.append(panel.box(x, 125, f"{share:.2f}", width=50, colour=ORANGE))
        panel.arrow(error, ends[-1])
    for earlier, later in pairwise(ends):
        panel.arrow(later, earlier, "× γλ", colour=ORANGE)
    panel.label(220, 158, "Credit flows back in time", size=12, colour=ORANGE)
    return panel


def clipping(epsilon: float) -> list[Diagram]:
    """PPO's objective against the probability ratio, for a good action and for a bad one."""
    panels = []
    for sign, title in ((1, "A good action: A > 0"), (-1, "A bad action: A < 0")):
        limit = 1 + sign * epsilon
        corner = 185 + 60 * sign
        panel = Diagram(
            160, f"{title}. The objective gains until the ratio is {limit:g}, then is flat.", title
        )
        panel.line([(30, 5), (30, 120), (340, 120)], colour=GREY)
        route = [(185 - 120 * sign, 112), (corner, 40), (185 + 145 * sign, 40)]
        panel.line(route, colour=BLUE, weight=3)
        panel.line([(corner, 40), (corner, 120)], colour=GREY, dashed=True)
        panel.circle(185, 64, radius=5, colour=ORANGE)
        panel.label(185 - 22 * sign, 52, "start", size=12, colour=ORANGE)
        panel.label(185 + 100 * sign, 26, "no more to gain", size=12, colour=BLUE)
        panel.label(36, 6, "Objective", anchor="start", size=12)
        panel.label(185, 131, "1", size=12)
        panel.label(corner, 131, f"{limit:g}", size=12)
        panel.label(185, 150, "Ratio ρ: the action's new chance ÷ its old one", size=12)
        panels.append(panel)
    return panels


def two_programs() -> Diagram:
    """What the trainer and the game say to each other."""
    panel = Diagram(
        205,
        "The trainer sends actions to the player, which answers with camera frames and rewards. At "
        "the end the trainer exports an ONNX file.",
    )
    trainer = panel.box(60, 65, "Trainer", "mlagents-learn,\nwith the network", width=112)
    player = panel.box(300, 65, "Player", "a Unity game,\nor our arena", width=112, colour=GREEN)
    panel.arrow(trainer, player, "actions", bend=22)
    panel.arrow(player, trainer, "frames, rewards", bend=22)
    panel.arrow(trainer, panel.box(60, 180, "Arena.onnx", width=112, colour=GREY), "at the end")
    return panel


def cut() -> Diagram:
    """Which part of an exported policy is kept."""
    panel = Diagram(
        300,
        "The camera feeds a trunk, and the trunk three heads, which give logits. Below a cut come "
        "the mask, the softmax and a random draw, through which no gradient flows.",
    )
    camera = panel.box(150, 18, "Camera", colour=GREY)
    trunk = panel.box(150, 82, "Trunk", "convolutions, then dense layers")
    sampler = panel.box(150, 262, "Sampler", "mask, softmax, random draw", width=280, colour=GREY)
    panel.arrow(camera, trunk)
    for x, name in zip((52, 150, 248), ("move", "turn", "jump"), strict=True):
        head = panel.box(x, 158, "Head", name, width=80)
        panel.arrow(trunk, head)
        panel.arrow(head, (x, sampler.at(0, -1)[1] - 2))
    panel.line([(0, 212), (355, 212)], colour=ORANGE, dashed=True, weight=2)
    panel.label(355, 226, "cut here", anchor="end", bold=True, colour=ORANGE)
    panel.label(101, 198, "logits", size=12)
    panel.arrow((325, 200), (325, 40), colour=GREEN, weight=2.5)
    panel.label(325, 26, "gradients", size=12, colour=GREEN)
    return panel


def flattening() -> Diagram:
    """The same two maps, laid out as a row in two orders."""
    panel = Diagram(
        215,
        "Two maps hold 0 to 3 and 10 to 13. ONNX lists them as 0, 1, 2, 3, 10, 11, 12, 13, and "
        "Keras as 0, 10, 1, 11, 2, 12, 3, 13.",
    )
    panel.grid(130, 36, [[0, 1], [2, 3]], shades=0.5)
    panel.grid(230, 36, [[10, 11], [12, 13]], shades=0.5, colours=ORANGE)
    for y, name, order in (
        (120, "ONNX: map by map", [0, 1, 2, 3, 10, 11, 12, 13]),
        (190, "Keras: cell by cell", [0, 10, 1, 11, 2, 12, 3, 13]),
    ):
        panel.label(180, y - 29, name, bold=True)
        colours = [[BLUE if value < 10 else ORANGE for value in order]]
        panel.grid(180, y, [order], cell=(40, 32), shades=0.5, colours=colours)
    return panel
