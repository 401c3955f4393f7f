"""All of reach's tuning. Lengths are in metres, and times in seconds unless they are called ticks."""

SEED = 0  # of the random tries. Another may find another route, but should give the same answers.

# The grades, each with its least window.
GRADES = (("easy", 0.25), ("fair", 0.12), ("hard", 0.05), ("frame-perfect", 0.0))
EASY = GRADES[0][1]
TICK_PHASES = 3  # the most starts of a run, within one tick's length, from which a narrow window is measured
LONG_STRIDE = 0.3  # radii in a tick, above which that is done. Less costs ticks, and more is a tick further out.
LONGEST_WINDOW = 2.0  # A sweep stops here. Less cuts real windows short, and more only costs time.

# The survey. More places find narrower ground, and cost time and memory in proportion.
LEAST_PLACES = 15_000
PLACES_PER_LEDGE = 150
MOST_PLACES = 120_000
MOST_TILES = 100_000  # about 1.6 square kilometres of ground, on the finest grid
LOWEST_COVER = 0.2  # A fixture that is no higher on a floor is walked as if it were that floor.
KEEP_OFF = 0.1  # from hazards, pads and teleporters. Less brushes them, and more closes narrow paths.

# Budgets, in ticks at an effort of 1. Less leaves markers unreached and traps unsure, and more is slower.
PATIENCE = 50_000  # for harder tries toward new ground and markers, since the last one that worked
ESCAPE_BUDGET = 90_000  # for ways out of what seem to be traps
LINK_BUDGET = 100_000  # for a quick try at the links that no answer needs
HARD_LINK_BUDGET = 20_000  # for a second try at those, and again for those that take more than a jump
DEATH_BUDGET = 30_000  # for ways to die, where a death would lose the player something
FINISHING_BUDGET = 90_000  # for ways out of what seem to be soft-locks
MISSABLE_BUDGET = 60_000  # for ways back to the markers that seem to be missable
EXPLORING_BUDGET = 8_000  # for one try of the explorer, at a jump that keeps a marker out of reach
EXPLORED_TRIES = 24  # of those in all. Each jump gets one, or up to THOROUGH with moves of the user's own.
IMPROVISING_BUDGET = 20_000  # for one try of the improviser, at a jump that the measured range does not decide
IMPROVISED_TRIES = 12  # of those in all. Each jump gets up to THOROUGH of them.
MOST_IN_A_TRY = 2_400  # after which a try ends. Each further move that the character has adds half as much.
TICKS_PER_LOOK = 2  # what a line of sight counts as
QUICK_BATCH = 48  # first tries that are chosen together. Fewer leaves cores idle, and more overspends.
LATER_BATCH = 6  # the same for later tries
MOST_GRADED = 3  # leaps that one try grades in looking for an easy one
THOROUGH = 4  # tries at a crossing, after which it counts as tried. Fewer risks false traps.

# Proposals.
SPACING = 1.0  # between the spots that are paired. Less is quadratically slower, and more misses small openings.
MOST_PAIRED = 150  # spots of one node that are paired with those nearby. Fewer may all be behind a wall.
FAR_LEAP = 18.0  # beyond which only a sample of a node's spots is paired. More is slow on a tall level.
FURTHEST = 45.0  # that any one leap is proposed. Less misses long glides.
RANGE_TOLERANCE = 0.6  # by which a crossing may exceed the measured range. Less misses tight jumps.
SAFE_MARGIN = 1.5  # of spare range, past which the shorter crossing is preferred to the safer
OBSTRUCTION_PENALTY = 3.0  # added to the rank of a crossing that goes round an overhang or over a fence
NEARBY = 4.0  # within which such a crossing is proposed
FACING = 0.2  # the least cosine between a leap and the way that its ledge faces. More misses slanting jumps.
RISE_PER_KICK = 0.1  # at the least, in a chimney. More gives up on wide ones, and less prolongs hopeless tries.
WALL_DROP = 6.0  # below the start at which a wall may be met and climbed
QUICK_LOOKS = 8  # crossings between two nodes whose line of sight is tested on the first try
THOROUGH_LOOKS = 48  # the same on the second try
GIRTH = 0.7  # the share of the radius that a line of sight must clear. More misses tight openings.
QUICK_PLAYS = 2  # crossings in sight that are played on the first try
THOROUGH_PLAYS = 5  # the same on the second try
WALKS_TO_A_TARGET = 48  # from one region, in case the first is blocked
PHASES = 32  # moments of a mover's cycle that are considered. Fewer misses brief chances.
VELOCITY_SPAN = 0.05  # over which a mover's velocity is taken
DECK_SPOTS = 20  # on each mover
HOLD_SPACING = 0.75  # between the handholds from which a shimmy may start or end
PROBE_SPACING = 3.0  # between the steps off a ledge that look for wedges
FAN = 8  # directions of the blind leaps out of a suspected trap
BLIND_RANGE = 8.0  # from a region, within which a fixture that changes calls for new blind leaps
MOST_GAPS = 12  # markers on different ground whose failing jumps are looked for at once. Each is slow to find.
EXPLORED_RANGE = 8.0  # round the start of a jump, within which the explorer may take off
MOST_PERCHES = 300  # standing places off the grid that become regions

# Flags and water.
MOST_SITUATIONS = 300  # sets of flags that are followed. Fewer misses orders of switches, and more is slower.
FEW_SWITCHES = 6  # up to which routes are sought by every order of them. Each more may double the time.
FEW_SWITCHES_TO_JUDGE = 10  # up to which soft-locks and missables are sought by every order
MOST_JUDGED = 3000  # situations that are followed in that search. What lies beyond them raises no alarm.
MOST_SUSPECTS = 24  # routes that are played to confirm soft-locks, and as many again for missables
LEAST_BUNDLE = 7  # switches of one kind, such as coins, from which they are taken together and not in every order
MOST_FOLLOW_UPS = 12  # times that the level is explored again, because a way out led somewhere new
MOST_TIMED_GOALS = 48  # regions behind timed gates to which a route is played
MOST_SURPRISES = 12  # times in one route that it is planned anew, because it set off a switch on the way
AVOID_COST = 100.0  # seconds, for each place in a switch that spoilt a route
SPOILER_MARGIN = 0.4  # round such a switch, so that a walk which cuts a corner does not brush it
DIVE = 3.0  # between the places in a column of water
MOST_DEPTHS = 4  # of those places. Fewer makes swims zigzag.

# Aiming and steering.
INSIDE = 1.0  # how far inside a platform a leap aims. Less lands on the brink, and more gains nothing.
CORNER = 0.6  # how far a leap keeps from the ends of its ledges, on the first try
STANDOFF = 0.12  # from an overhang until it is cleared. Under 0.05 an air jump becomes a wall jump.
RUN_UP = 0.5  # seconds of running that a leap with several presses is given
CAUTION = 0.9  # the share of its braking that the pilot counts on
STALL = 0.6  # without progress, after which an action has failed. Less fails while a clip plays.
MOVER_STALL = 6.0  # the same beside a mover, which may be a door that is opening
LONGEST_LEAP = 30.0
PAUSE = 0.1  # after a landing or a catch, so that a player who is a little late is back in step

# Refining a try that failed.
NEAR_MISS = 1.5  # within which its timing is refined. More spends the budget on hopeless tries.
FAR_MISS = 5.0  # beyond which a crossing waits for the others, and is given up after its second try
REFINEMENTS = 40  # plays that one refinement may take
RANDOM_PLAYS = 24  # in each try after the second
AIR_DELAYS = (1.0, 1.4, 1.8, 2.2)  # between presses that are measured, in times to the top of a jump
MOST_PRESSES = 8  # of one button in one leap, but for wall jumps

# Routes. The costs are in seconds of walking.
JUMP_COST = 3.0  # Less cuts corners by jumping, and more walks a long way round.
MOVE_COST = 1000.0  # for each press or hold beyond a plain jump, so that none is used which is not needed
BRINK_COST = 2.0  # times the length, for walking beside a drop or a wall
LONGEST_LEG = 12.0  # of a straight walk. More shares less work between routes.
WAIT_STEP = 0.1  # between the waits that are tried when a mover is in the way
MOST_WAITS = 40  # that are tried, further apart if the mover is slow
WAITS_AT_ONCE = 4  # of those that are tried together. Fewer leaves cores idle, and more tries some in vain.
ROUTES_AT_ONCE = 32  # Fewer leaves cores idle, and with more, more meet one failure before it is learnt.
LONGEST_WAIT = 60.0
REPAIRS = 4  # times that the search goes on without the links that failed in play
LONGEST_FALL = 15.0  # for which a route waits for a death
BRIDGE_STARTS = 3  # states before a break in a route, from which a way over it is sought. Each is slow.
BRIDGE_ENDS = 3  # places past the break, to which the measured techniques are tried
BRIDGE_STRIDE = 3  # The explorer makes for one in so many of the places past the break.
LONGEST_BRIDGE = 20.0
REPLANS = 12  # times that routes are planned again, without the walks and links that failed in play

# Reasons.
ARRIVED = 0.5  # from the foot, at which a point that was asked for is reached
BLAME_RANGE = 12.0  # beyond the measured range, within which a jump may be blamed
BLAME_REGIONS = 24  # that are followed back from a marker to the jump that fails
BLAME_LOOKS = 1500  # lines of sight that are tested for one marker, after which no jump is blamed
MOST_FLOODED = 2500  # cells of air, past which a marker is not called sealed off
NEARLY = 1.5  # heights of the character by which a jump may fall short, and still be drawn and tried again
