"""Run the benchmarks, and print a Markdown table."""

import argparse
import os
import platform
import tempfile
from pathlib import Path

from benchmarks import limits, movers, page, reach, report

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

from benchmarks import frames, grabber, ledges, levels, meshes, ticks
from sandbox.analysis.workers import cores

GROUPS = {
    "ticks": ticks.measure_ticks,
    "presets": ticks.measure_presets,
    "movers": movers.measure_movers,
    "ledges": ledges.measure_ledges,
    "reclip": ledges.measure_reclip,
    "frames": frames.measure_frames,
    "meshes": meshes.measure_meshes,
    "mesh-frames": meshes.measure_mesh_frames,
    "startup": frames.measure_startup,
    "idle": frames.measure_idle,
    "history": ticks.measure_history,
    "reach": reach.measure_reach,
    "reach-art": reach.measure_reach_on_art,
    "grabber": grabber.measure_grabber,
    "page": page.measure_page,
    "limits": limits.measure_limits,
}


def main() -> None:
    """Run the groups that the command line names, and print each row as it is measured."""
    parser = argparse.ArgumentParser(prog="python dev.py bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    samples = Path(__file__).resolve().parents[2] / "shared" / "samples"
    parser.add_argument("--maps", type=Path, default=samples, help="the folder with lqdm2.map and lqdm3.map")
    parser.add_argument(
        "--game", type=Path, help="measure only the verifying of this Godot scene, or of this whole game"
    )
    parser.add_argument("--live", type=Path, help="measure only the live play of this scene of a Godot game")
    parser.add_argument("--repeats", type=int, default=5, help="the most times that anything is measured")
    args = parser.parse_args()
    report.most_repeats = max(1, args.repeats)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LEDGELAB_HOME"] = scratch
        if args.game:
            from benchmarks.verifying import measure_verifying, measure_whole_game  # It needs psutil.

            measure = measure_whole_game if args.game.is_dir() else measure_verifying
            print(*measure(args.game), sep="\n")
            return
        medium = levels.find(args.maps, levels.MEDIUM)
        if args.live:
            from benchmarks.live import measure_live  # It needs psutil too.

            print(*measure_live(args.live, ticks.time_bullet_step(medium)), sep="\n")
            return
        large = levels.find(args.maps, levels.LARGE)
        if medium.suffix != ".map" or large.suffix != ".map":
            print("A map was not found (see --maps), so a generated town of as many bodies stands in for it.")
        print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {cores()} cores\n")
        print("| work | measured | target | |\n|---|---|---|---|")
        for name in args.only:
            for line in GROUPS[name](medium, large):
                print(line, flush=True)


if __name__ == "__main__":
    main()
