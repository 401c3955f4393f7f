"""Brute force over the timing of presses, with the stick held ahead. It shares no code with reach."""

from helpers.scenes import EAST, block, level_of
from sandbox import Controls, Simulation


def gap_level(gap, rise, character, depth=6, more=()):
    bodies = [block(-12, -1, -2, 0, 0, 2), block(gap, rise - depth, -2, gap + 14, rise, 2), *more]
    return level_of(bodies, (-11, 0, 0), markers=[{"position": [gap + 3, rise + 0.5, 0]}], **character)


def is_across(me):
    return bool(me.data.grip or me.state.name == "WallClimb" or (me.kcc.floor and me.kcc.floor.body == 1))


def flight(me, button, held):
    """Presses a button, and yields after each tick until it has come down. Jump is held to the top."""
    rising = button == "jump"
    for tick in range(200):
        buttons = set(held)
        if rising or tick == 0:
            buttons.add(button)
        me.tick(Controls(EAST).with_buttons(buttons))
        rising = rising and (me.state.name != "Falling" or not tick or me.machine.vv > 0)
        yield
        if is_across(me) or me.position[1] < -12 or (me.kcc.floor and me.state.name == "Falling"):
            return


def crosses(me, button, held=()):
    for _ in flight(me, button, held):
        pass
    return is_across(me)


def takeoffs(level, first):
    """A copy of a runner at each tick, from `first` metres before the brink until it has fallen well below it."""
    runner = Simulation(level).player
    for tick in range(400):
        if runner.position[1] < -0.6:
            return
        if runner.position[0] > -first:
            yield tick, runner.copy()
        runner.tick(Controls(EAST))


def presses_that_cross(level, first=9, held=()):
    return [tick for tick, me in takeoffs(level, first) if crosses(me, "jump", held)]


def pairs_that_cross(level, second, first=9):
    """The ticks of a jump, and of another press after it."""
    for tick, me in takeoffs(level, first):
        for later, _ in enumerate(flight(me, "jump", ()), 1):
            if me.position[1] < -4:
                break
            other = me.copy()
            other.data.controls = Controls(EAST)
            if later > 1 and crosses(other, second):
                yield tick, tick + later


def easiest(pairs):
    """The ticks in the smaller window, at the timing for which that is largest."""

    def run(pair, step):
        count = 0
        for sign in (1, -1):
            first, second = pair
            while (first, second) in pairs:
                first += sign * step[0]
                second += sign * step[1]
                count += 1
        return count - 1

    return max(min(run(pair, (1, 0)), run(pair, (0, 1))) for pair in pairs)


def widest(works, low=0.5, high=16.0):
    """Return the largest size that works, to 2 cm."""
    while high - low > 0.02:
        middle = (low + high) / 2
        if works(middle):
            low = middle
        else:
            high = middle
    return low


def chimney_level(width, character):
    """Its far wall is the near side of the goal, and its near wall hangs over the run-up."""
    return gap_level(0, 7, character, 8, [block(-width - 0.3, 2.1, -2, -width, 12, 2)])


def climbs_chimney(level, delays):
    """It jumps at the far wall, and kicks off each wall some ticks after meeting it. The last delay is repeated."""
    me = Simulation(level).player
    way = 1.0
    kicks = 0
    touching = 0  # ticks
    while me.position[0] < -1.5:
        me.tick(Controls(EAST))
    for tick in range(3000):
        walls = (contact.normal[0] * way < -0.9 for contact in me.kcc.space.contacts(me.position, 0.05))
        touching = touching + 1 if any(walls) else 0
        delay = delays[min(kicks, len(delays) - 1)]
        if touching > delay and tick > 4:
            way = -way
            kicks += 1
            touching = 0
            me.data.controls = Controls()
        me.tick(Controls((way, 0.0), jump=True))
        if me.kcc.floor and tick > 4:
            return me.position[1] > 6
    return False
