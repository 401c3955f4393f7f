"""Sets the most that a file may hold. Each limit is far above real use, and is checked before the work."""

FILE_BYTES = 256 * 2**20
BODIES = 250_000
CONVEX_FACES = 1024  # faces of a brush, points of a hull, corners of one polygon
PATCH_SIDE = 129  # control points along one side of a curved patch
MESH_FACES = 1_000_000  # in one level
COORDINATE = 100_000.0  # metres from the origin
NESTING = 64  # of JSON values, and of glTF nodes
SCRIPT_TICKS = 10_000_000
RECORDED_TICKS = 500_000  # of a real game, which is over an hour at 120 a second
READY_FRAMES = 100_000  # that a real game may take to become ready
NPCS = 256
THINNEST = 1e-4  # metres: the least size of a box or a sphere
