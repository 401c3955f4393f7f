"""The tree of routes that have been played."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any

from sandbox.analysis.reach.result import Step
from sandbox.analysis.scheduler import Job
from sandbox.geometry.vec import Vec
from sandbox.physics.logic import LogicState
from sandbox.player.data import Controls
from sandbox.sim.character import CharacterState

_CONTINUOUS_ACTIONS = ("walk", "wait", "ride", "swim")  # A run of one of these is told as one step.


@dataclass(eq=False)
class RouteState:
    """A route state is the end of a route so far. Routes that begin alike share their states."""

    before: "RouteState | None"
    controls: list[Controls]  # since the state before
    state: CharacterState
    steps: list[Step]  # since the state before
    tick: int = 0
    touch: int | None = None  # the ticks from the spawn to the target, if it was touched before the end
    died: bool = False
    is_new_life: bool = False  # The state before ended in a death that the route meant.
    next_life: "RouteState | None" = None  # if it has died, and some route goes on from that
    jobs: dict[Hashable, Job[Any]] = field(default_factory=dict)  # that play actions from here

    @property
    def first_tick(self) -> int:
        """Return the ticks from the spawn to the state before."""
        return self.tick - len(self.controls)

    @property
    def position(self) -> Vec:
        """Return where the character's foot is."""
        return self.state.kcc.position

    @property
    def logic(self) -> LogicState:
        """Return the state of the level's flags."""
        assert self.state.poses
        return self.state.poses.logic

    def history(self) -> list["RouteState"]:
        """Return the states of the route, from the spawn to this one."""
        states = [self]
        while states[-1].before:
            states.append(states[-1].before)
        return states[::-1]

    def history_after(self, earlier: "RouteState") -> list["RouteState"]:
        """Return the states of the route that follow an earlier one."""
        states = []
        state: RouteState | None = self
        while state and state is not earlier:
            states.append(state)
            state = state.before
        return states[::-1]


def steps_of(end: RouteState) -> tuple[Step, ...]:
    """Return the steps of a route as a designer would tell them."""
    steps: list[Step] = []
    for state in end.history():
        for step in state.steps:
            if steps and _continues(steps[-1], step):
                steps[-1] = replace(steps[-1], end=step.end)
            else:
                steps.append(step)
    return tuple(steps)


def _continues(previous: Step, step: Step) -> bool:
    """Return whether a step is told as part of the one before: it is more of the same, or only a pause."""
    if step.window is not None:
        return False
    return step.action == "rest" or (step.action == previous.action and step.action in _CONTINUOUS_ACTIONS)
