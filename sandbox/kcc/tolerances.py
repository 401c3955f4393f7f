"""Every tolerance of this folder, with what it protects. Lengths are in metres.

The shape casts have two more, in physics/obstacle.py. docs/kcc.md has them all as a table.
"""

# A gap this small bears weight. Without it, rounding would leave a resting capsule in the air.
TOUCHING = 1e-4
# The capsule is left alone when it is no deeper than this in anything, so that resting contact causes no push.
OVERLAP = 1e-4
# A capsule that is put down this close above the ground is standing on it, so that a rough spawn does not fall.
SNAP_DISTANCE = 0.02
# A pass that gains less than this ends the solve, which would otherwise creep into a corner for ever.
ARRIVED = 1e-7
# A piece that stands less proud of its neighbour than this makes no seam to catch on.
FLUSH = 1e-5
# Numbers closer than this are equal, so that a case which was built to be exact is not decided by rounding.
ROUNDING = 1e-9
# A normal with less Y than this belongs to a wall, which bears no weight however it was rounded.
WALL_Y = 1e-6
# A contact with more Y than this stops a fall at once. A flatter one is left to the cast, which may graze past it.
BLOCKS_FALL_Y = 0.1
# A direction shorter than this, seen from above, points nowhere. It protects a division.
NO_DIRECTION = 1e-7
# Rays start this far off a surface, so that they are known to start outside it.
RAY_LIFT = 1e-3
# Step probes keep this far from a riser, so that they are known to be on one side of it.
PROBE_INSET = 5e-5
# Two probes may differ by this much more than the steepest slope allows and still be on one tread.
SAME_TREAD = 1e-6
# A shimmy that ends this close to its goal has arrived. Any further, and something was in the way.
ON_PATH = 1e-6

# In radii. It is under a half, so that no substep can skip from before the brink of an edge to clear of it.
MAX_SUBSTEP = 0.45
# In radii: how far past an edge the axis may be while the edge still bears the capsule.
BRINK = 0.5 + ROUNDING
# A move counts as made when it covers more than this share of the horizontal step that was asked for.
MOVED = 0.05
# A substep may end this many times its own length away. Any slip beyond that is spread over later substeps.
MAX_STRETCH = 1.15
# While it slips off a rim, a slide that covers this share of the step is kept, or it would bob on and off the rim.
SLIDES_PAST = 0.25
# An overhang that faces further down than this ends a jump. A steeper one turns it aside.
CEILING_Y = -0.7
# A rise that an overhang turned aside also ends if it gains less than this share of the height that was left.
MIN_RISE = 0.25

# Fences.
# Ledges whose normals have a cosine under this are the two sides of a beam.
OPPOSITE = -0.99
# The foot is beside a ledge, and not past its end, when its distance exceeds its depth by no more than this.
SQUARE_ON = 1e-12
# An end this near another ledge's line is a seam or a corner, and must not push a second time.
ON_LINE = 0.0025
# The share of a beam's margin that is kept round the ends at its mouth, so that a walker can get onto it.
BEAM_MOUTH = 0.8

# Grips.
# The places to hang from two ledges may be this far apart where a shimmy passes between them in an inner corner.
HAND_OVER = 0.15
# A ledge that is found after an edit is the one that was held if it faces the same way to within this cosine.
SAME_WAY = 0.9
# A shimmy on the spot whose facing keeps this cosine has not turned either, and so is over.
NOT_TURNED = 1 - 1e-12
# In radians. A smaller turn between ledges is no corner: their hanging lines would cross far away.
STRAIGHT_TURN = 1e-3
# An inner turn of more than this gives the leading hand something to hold.
CORNER_TURN = 0.1
# An inner turn of more than this is a slot, which the capsule cannot enter.
SLOT_TURN = 3.0
# A turn of more than this is the end of a sheet, whichever way rounding has it turn.
HALF_TURN = 3.1
# Where a surface cuts the way down to a hanging capsule, the next standoff that is tried is this much further out.
PAST_A_SHEET = 0.02
