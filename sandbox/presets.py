"""The preset characters, from which users start their own tuning."""

import math
from dataclasses import replace
from typing import Any

from sandbox.errors import InputError, did_you_mean, excerpt
from sandbox.settings import Settings

_UNIT = 1 / 32  # metres in one of Quake's units

PRESETS: dict[str, dict[str, Any]] = {
    "classic": {},
    "platformer": {
        "responsive": True,
        "run_speed": 7.0,
        "walk_speed": 2.5,
        "shimmy_speed": 2.2,
        "max_slope": 45.0,
        "acceleration": 60.0,
        "braking": 70.0,
        "air_acceleration": 35.0,
        "air_braking": 12.0,
        "jump_height": 1.6,
        "gravity": 28.0,
        "fall_gravity": 42.0,
        "fall_speed": 24.0,
        "jump_cut": 0.45,
        "jump_buffer": 0.12,
        "coyote_time": 0.1,
        "air_jumps": 1,
        "dashes": 1,
        "dash_speed": 18.0,
        "dash_time": 0.18,
        "wall_jump_speed": 7.0,
        "swim_speed": 4.0,
    },
    "quake": {
        "responsive": True,
        "radius": 16 * _UNIT,  # The hull is 32 by 32 by 56 units.
        "height": 56 * _UNIT,
        "step_height": 18 * _UNIT,  # STEPSIZE
        "max_slope": math.degrees(math.acos(0.7)),  # A plane is ground when its normal's Z is over 0.7.
        "run_speed": 320 * _UNIT,  # sv_maxspeed
        "walk_speed": 200 * _UNIT,  # cl_forwardspeed
        "acceleration": 10 * 320 * _UNIT,  # sv_accelerate, times the speed that is wished for
        "braking": 24.0,  # It stops from a run in about the 67 units that sv_friction 4 and sv_stopspeed 100 give.
        "air_acceleration": 10.0,  # Quake's air control has no constant rate. This one steers about as little.
        "air_braking": 0.0,
        "gravity": 800 * _UNIT,  # sv_gravity
        "fall_speed": 2000 * _UNIT,  # sv_maxvelocity
        "jump_height": 270**2 / (2 * 800) * _UNIT,  # A jump adds 270 units a second.
        "swim_speed": 0.7 * 320 * _UNIT,  # SV_WaterMove
        "can_grab": False,
        "can_mantle": False,
    },
}


def with_preset(base: Settings, name: str) -> Settings:
    """Return the settings of a preset. What it leaves unsaid, such as a .map's step, stays as in `base`."""
    if name not in PRESETS:
        raise InputError(f"unknown character {excerpt(name)}; {did_you_mean(name, PRESETS)}")
    return replace(base, **PRESETS[name], character=name)
