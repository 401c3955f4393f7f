"""The character's size and tuning, as plain data."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from sandbox.errors import InputError, did_you_mean, excerpt

# Taken off the cosine of max_slope, so that rounding never disqualifies a ramp built exactly at the limit.
SLOPE_SLACK = 1e-9
# A rise this much over step_height is still a step, so that one built exactly that high is.
STEP_SLACK = 1e-4

Value = float | bool | None


@dataclass(frozen=True, slots=True)
class Setting:
    """The range, default and meaning of one setting. One whose default is true or false is a switch."""

    default: Value
    unit: str = ""
    least: float = 0.0
    most: float = 1000.0
    tip: str = ""
    slider: tuple[float, float] | None = None  # the part of the range that a slider covers, if not all of it
    whole: bool = False  # it is a count

    def check(self, name: str, value: object) -> None:
        """Raise InputError if this setting, which has this name, does not accept a value."""
        if isinstance(self.default, bool):
            if not isinstance(value, bool):
                raise InputError(f"{name} must be true or false, not {excerpt(value)}")
            return
        may_be_none = self.default is None
        if value is None and may_be_none:
            return
        if isinstance(value, bool) or not isinstance(value, int | float):
            expected = "a number or none" if may_be_none else "a number"
            raise InputError(f"{name} must be {expected}, not {excerpt(value)}")
        if not self.least <= value <= self.most:
            span = f"from {self.least:g} to {self.most:g} {self.unit}".rstrip()
            raise InputError(f"{name} must be {span}, not {excerpt(value)}")
        if self.whole and value != int(value):
            raise InputError(f"{name} must be a whole number, not {excerpt(value)}")


def _number(
    default: float | None, unit: str, least: float, most: float, slider: tuple[float, float], tip: str
) -> Any:
    """Declare a numeric field of Settings. One with no unit is a count."""
    setting = Setting(default, unit, least, most, tip, slider, whole=not unit)
    return field(default=default, metadata={"setting": setting})


def _switch(default: bool, tip: str) -> Any:
    """Declare a field of Settings that is true or false."""
    return field(default=default, metadata={"setting": Setting(default, tip=tip)})


@dataclass(frozen=True)
class Settings:
    """Everything that users tune to match the character in their own game. None leaves a setting off."""

    radius: float = _number(
        0.3, "m", 0.02, 10, (0.1, 0.8), "Too small drops into cracks; too large is shut out of doorways."
    )
    height: float = _number(
        1.8, "m", 0.04, 50, (0.6, 3), "From the foot to the crown, so at least twice the radius."
    )
    step_height: float = _number(
        0.35, "m", 0, 10, (0, 1), "Too small turns stairs into walls; too large walks over cover."
    )
    max_slope: float = _number(
        math.degrees(math.acos(0.8)),
        "deg",
        0,
        85,
        (5, 70),
        "The steepest walkable face. It also decides which have edges.",
    )
    walk_speed: float = _number(1.8, "m/s", 0.01, 1000, (0.2, 8), "The speed while Walk is held.")
    run_speed: float = _number(5.0, "m/s", 0.01, 1000, (1, 15), "The usual speed on the ground.")
    shimmy_speed: float = _number(1.2, "m/s", 0.01, 100, (0.2, 4), "The speed along a ledge while hanging.")
    jump_rate: float = _number(1.5, "m/s", 0, 1000, (0, 6), "A jump rises at 3 * (1 - ts) * jump_rate.")
    jump_speed: float = _number(4.2, "m/s", 0, 1000, (0, 18), "The most that a jump's upward speed can be.")
    jump_time: float = _number(0.33, "s", 0, 10, (0, 1), "How long a jump pushes upward before gravity takes over.")
    gravity: float = _number(25.0, "m/s2", 0.01, 1000, (2, 60), "How quickly upward speed is lost in the air.")
    fall_speed: float = _number(20.0, "m/s", 0.01, 1000, (2, 70), "The fastest that it falls.")
    coyote_time: float = _number(0.0, "s", 0, 5, (0, 0.4), "How long after running off a ledge Jump still works.")
    hand_height: float = _number(
        1.9, "m", 0.04, 60, (0.6, 3.2), "Larger catches higher ledges, and needs more room below."
    )
    tick_rate: float = _number(60.0, "Hz", 1, 2000, (20, 240), "How many fixed ticks make a second.")
    can_grab: bool = _switch(True, "Whether it catches a ledge that its hands pass as it falls.")
    can_mantle: bool = _switch(True, "Whether it pulls itself onto a low ledge as it falls.")
    hang_reach: float = _number(0.3, "m", 0, 10, (0, 0.8), "How far out it may hang, past a bevel or trim.")
    responsive: bool = _switch(
        False, "It starts, turns, jumps, lands and stops at once, and never waits for a clip."
    )
    acceleration: float | None = _number(
        None, "m/s2", 0.01, 1e4, (5, 120), "On the ground, with input. None is instant."
    )
    braking: float | None = _number(
        None, "m/s2", 0, 1e4, (5, 120), "On the ground, with no input. None is instant."
    )
    air_acceleration: float | None = _number(
        None, "m/s2", 0, 1e4, (0, 80), "In the air, with input. None is instant."
    )
    air_braking: float | None = _number(
        None, "m/s2", 0, 1e4, (0, 80), "In the air, with no input. 0 keeps all momentum."
    )
    jump_height: float | None = _number(
        None, "m", 0, 1000, (0.2, 5), "The jump is ballistic, and peaks at this height."
    )
    fall_gravity: float | None = _number(
        None, "m/s2", 0.01, 1000, (2, 90), "Gravity while descending, if it differs."
    )
    jump_cut: float = _number(
        1.0, "share", 0, 1, (0, 1), "The upward speed that is kept when Jump is released early."
    )
    jump_buffer: float = _number(0.0, "s", 0, 5, (0, 0.4), "A press this long before landing still jumps.")
    air_jumps: float = _number(0, "", 0, 100, (0, 4), "Further jumps before landing.")
    dashes: float = _number(0, "", 0, 100, (0, 4), "Dashes before landing.")
    dash_speed: float = _number(15.0, "m/s", 0.01, 1000, (5, 40), "Afterward the speed drops to run_speed.")
    dash_time: float = _number(0.2, "s", 0.001, 10, (0.05, 0.6), "How long a dash lasts.")
    wall_jump_speed: float = _number(
        0.0, "m/s", 0, 1000, (0, 15), "Above 0, Jump against a wall pushes off at this speed."
    )
    climb_speed: float = _number(0.0, "m/s", 0, 100, (0, 8), "Above 0, holding Climb against a wall climbs it.")
    swim_speed: float = _number(0.0, "m/s", 0, 100, (0, 10), "Above 0, it swims in water. At 0, water is air.")
    air_jump_height: float | None = _number(None, "m", 0, 1000, (0.2, 5), "The rise of an air jump, if it differs.")
    ground_easing: float | None = _number(
        None, "1/s", 0.01, 1e4, (1, 30), "Eases the velocity toward the input, as lerp does. It replaces the rates."
    )
    air_easing: float | None = _number(None, "1/s", 0.01, 1e4, (1, 30), "The same in the air.")
    uphill_speed: float = _number(
        1.0, "share", 0.01, 1, (0.1, 1), "The share of its speed that it keeps straight up a slope of 45 degrees."
    )
    swim_bank: float = _number(
        0.6, "m", 0, 10, (0, 1.5), "The highest bank, above the water, that a swimmer climbs onto."
    )
    character: str = "classic"  # the preset that these began from
    custom: tuple[tuple[str, Value], ...] = ()  # settings of the user's own moves that were given a value
    declared: Mapping[str, Setting] = field(default_factory=dict, compare=False, repr=False)  # by the loaded moves

    def __post_init__(self) -> None:
        for name, setting in SETTINGS.items():
            setting.check(name, getattr(self, name))
        for name, value in self.custom:
            undeclared = _ANY_SWITCH if isinstance(value, bool) else _ANY_NUMBER
            self.declared.get(name, undeclared).check(name, value)
        if self.height < 2 * self.radius:
            raise InputError(f"height ({self.height:g}) must be at least twice the radius ({self.radius:g})")
        if self.step_height >= self.height:
            raise InputError(f"step_height ({self.step_height:g}) must be less than height ({self.height:g})")

    @cached_property
    def dt(self) -> float:
        """The length of one tick, in seconds."""
        return 1.0 / self.tick_rate

    @cached_property
    def walkable_y(self) -> float:
        """The least Y that the normal of a walkable face has."""
        return math.cos(math.radians(self.max_slope)) - SLOPE_SLACK

    @cached_property
    def max_gradient(self) -> float:
        """The gradient, as rise over run, of the steepest walkable face."""
        return math.tan(math.radians(self.max_slope))

    @cached_property
    def max_rise(self) -> float:
        """The highest rise that is a step. The kinds of ledge and the Kcc both go by this."""
        return self.step_height + STEP_SLACK

    @cached_property
    def has_momentum(self) -> bool:
        """Whether velocity lasts from tick to tick, and so must be clipped against what the capsule meets."""
        rates = (self.acceleration, self.braking, self.air_acceleration, self.air_braking)
        return self.responsive or any(rate is not None for rate in (*rates, self.ground_easing, self.air_easing))

    @cached_property
    def slides(self) -> bool:
        """Whether the character takes time to stop on the ground."""
        return self.braking is not None or self.ground_easing is not None

    def value(self, name: str) -> Any:
        """Return the value of a built-in setting, or of one that a move declares. An unknown one is None."""
        if name in _FIELDS:
            return getattr(self, name)
        default = self.declared[name].default if name in self.declared else None
        return dict(self.custom).get(name, default)

    def changed(self, values: Mapping[str, Any]) -> "Settings":
        """Return a copy with these settings replaced. Raises InputError for a wrong name or value."""
        built_in = {}
        custom = dict(self.custom)
        for name, value in values.items():
            if name in _FIELDS:
                built_in[name] = value
            elif name in self.declared or name in custom:
                custom[name] = value
            else:
                raise InputError(f"unknown setting {excerpt(name)}; {did_you_mean(name, (*NAMES, *self.declared))}")
        built_in.setdefault("custom", tuple(sorted(custom.items())))
        return replace(self, **built_in)

    def differences(self, other: "Settings") -> dict[str, Any]:
        """Return the settings of this one that `other` does not share, in the form that `changed` takes."""
        return {name: value for name, value in all_values(self).items() if value != getattr(other, name)}


SETTINGS: dict[str, Setting] = {
    member.name: member.metadata["setting"] for member in fields(Settings) if member.metadata
}
NAMES = tuple(SETTINGS)
_FIELDS = dict.fromkeys((*NAMES, "character", "custom"))
# These check the settings of a move that is not loaded.
_ANY_SWITCH = Setting(False)
_ANY_NUMBER = Setting(None, least=-1e12, most=1e12)


def all_values(settings: Settings) -> dict[str, Any]:
    """Return the values that make any settings equal to these."""
    return {name: getattr(settings, name) for name in _FIELDS}
