"""Make every picture in this folder. Those of the window are taken by driving its real event loop."""

import argparse
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import chdir, closing
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

import pygame
from PIL import Image, ImageDraw

from sandbox import Controls, Edit, Level, Settings, load_level, load_script, save_level
from sandbox.app.display import open_display
from sandbox.cli.main import main as run_command
from sandbox.cli.options import parse
from sandbox.cli.window import game_window
from sandbox.engine.live.runner import GameRunner
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import Vec, add, lerp
from sandbox.level.marker import Marker
from sandbox.level.model import Spawn
from sandbox.physics.body import Body, Box
from sandbox.presets import with_preset
from sandbox.view.ui import Ui
from screenshots import sections
from tests.helpers.driver import User

HERE = Path(__file__).resolve().parent
_POINTER = ((0, 0), (0, 19), (5, 15), (8, 22), (11, 21), (8, 14), (14, 14))
_COYOTE_TIME = """func handle_gravity(delta):
\ttime_in_air = 0.0 if is_on_floor() else time_in_air + delta
\tif jump_single and time_in_air > 0 and time_in_air < 0.3:
\t\treturn
"""


def _image(surface: pygame.Surface) -> Image.Image:
    return Image.frombytes("RGB", surface.get_size(), pygame.image.tobytes(surface, "RGB"))


def _still_picture(me: User, has_hints: bool = False) -> Image.Image:
    """Return the window as it looks once the view has come to rest."""
    me.work.shown.first_steps = has_hints
    me.window.draw(finish=True, polish=True)
    return _image(me.screen)


def _with_pointer(me: User) -> Image.Image:
    image = _still_picture(me)
    (x, y) = me.work.ui.pointer
    ImageDraw.Draw(image).polygon([(x + dx, y + dy) for dx, dy in _POINTER], "white", "black")
    return image


def _paused(level: str | Path | Level, start: Spawn | None = None) -> User:
    me = User(level)
    if start:
        me.work.session.apply(Edit(place=start))
    me.wait(2)
    me.press("p")
    return me


def _hold(me: User, *runs: tuple[int, Controls]) -> None:
    for ticks, held in runs:
        for _ in range(ticks):
            me.work.session.step(held)
    me.wait(90)


def _look(me: User, at: Vec, zoom: float) -> None:
    me.work.panes.camera_detached = True
    for camera in (pane.camera for pane in me.work.panes.shown):
        camera.centre = at
        camera.projection = replace(camera.projection, zoom=zoom)
    me.settle()


def dragging() -> Iterator[Image.Image]:
    """Yield the frames of a box that is dragged along a floor."""
    me = _paused("yard")
    me.work.editor.snap.grid = 0.0
    _look(me, (-1.6, 0.6, 1.2), 54)
    stops = [(-2.25, 3.25), (-0.6, 4.3), (1.6, 3.4), (-1.2, 1.6), (-3.2, 1.75), (-3.1, 2.9), (-2.25, 3.25)]
    with me.pressing((-2.25, 1, 3.25)):
        for (ax, az), (bx, bz) in pairwise(stops):
            for share in (0, 0, 0, 0.05, 0.17, 0.35, 0.55, 0.75, 0.9, 0.98):
                me.move(lerp((ax, 1, az), (bx, 1, bz), share))
                yield _with_pointer(me)


def grading() -> Iterator[Image.Image]:
    """Yield the frames of a platform that is dragged away from one neighbour, and then from the other."""
    shapes = ((-5.75, 0.0, 3.0), (0.75, 0.0, 2.5), (7.25, 0.0, 3.0))
    bodies = tuple(Body(n, Box((long, 1.0, 3.0)), Transform((x, y, 0.0))) for n, (x, y, long) in enumerate(shapes))
    plain = {"dashes": 0, "air_jumps": 0, "wall_jump_speed": 0, "climb_speed": 0, "can_grab": False}
    settings = with_preset(Settings(), "platformer").changed(plain | {"can_mantle": False})
    goal = Marker("finish", (7.75, 1.0, 0.0))
    me = _paused(Level(bodies, spawn=Spawn((-6.5, 0.5, 0.0), 90), settings=settings, markers=(goal,)))
    me.work.editor.snap.grid = 0.0
    me.work.editor.snap.faces = False
    me.press("f7")
    me.wait_for(lambda: me.work.analysis.reach)
    _look(me, (0.75, 1.0, 0), 52)
    with me.pressing((1.4, 0.5, 0.9)):
        for a, b in pairwise((0.0, 2.0, -2.0, 0.0)):
            for share in (0, 0, 0, 0, 0, *(n / 16 for n in range(1, 16))):
                me.move((1.4 + a + (b - a) * share, 0.5, 0.9))
                me.wait_for(lambda: not me.work.analysis.grades.behind)
                yield _with_pointer(me)
    me.window.close()


def late_jump(kit: Path) -> Iterator[Image.Image]:
    """Yield the frames of the manual's guide to live play, in a copy of Kenney's kit."""
    with closing(GameRunner()) as runner:
        args = parse([str(kit / "scenes" / "main.tscn"), "--live", "--panel", "debug"])
        me = User.at(game_window(Ui(open_display((1280, 720))), args, runner))
        me.work.playback.paused = True
        me.work.source.toggle_watch("gravity")
        me.work.source.toggle_watch("jump_single")
        me.window.layout.timeline.seconds = 2.5
        me.work.panes.main.camera.orbit(0.0, -15.0)

        def frame(message: str) -> Image.Image:
            me.work.notices.notify(message)
            _look(me, (-2.4, -0.2, 2.4), 84)
            return _still_picture(me)

        for ticks, keys in ((20, ()), (54, ("a",)), (44, ("a", "space"))):
            with me.holding(*keys):
                for tick in range(ticks):
                    me.press(".")
                    me.wait_for(lambda: not me.work.source.busy_with)
                    if keys and tick % 3 == 0:
                        yield frame("Jump is pressed too late")
        for tick in (*range(118, 75, -4), *[75] * 18):
            me.work.playback.seek(tick)
            yield frame("Rewound to the press: the jump began below the edge")
        script = kit / "scripts" / "player.gd"
        text = script.read_text("utf-8").replace("func handle_gravity(delta):\n", _COYOTE_TIME)
        script.write_text(f"{text}\nvar time_in_air := 0.0\n", "utf-8")
        me.wait_for(lambda: me.work.source.ghosts())
        for tick in (*range(30, 118, 2), *[118] * 18):
            me.work.playback.seek(tick)
            yield frame("The script was saved with coyote time, and the same input ran again")
        me.window.close()


def first_screen() -> User:
    """Show the window as it first opens."""
    me = User("yard")
    me.wait(30)
    return me


def ignored() -> User:
    """Show a jump that was pressed too late, on the timeline and in the HUD."""
    bodies = (
        Body(0, Box((5.0, 1.0, 3.0)), Transform((0.0, -0.5, 0.0))),
        Body(1, Box((4.0, 1.0, 3.0)), Transform((8.0, -0.5, 0.0))),
        Body(2, Box((16.0, 1.0, 7.0)), Transform((4.0, -7.0, 0.0))),
    )
    plain = {"air_jumps": 0, "wall_jump_speed": 0, "can_grab": False, "coyote_time": 0.15}
    settings = with_preset(Settings(), "platformer").changed(plain)
    me = _paused(Level(bodies, spawn=Spawn((-1.5, 0.0, 0.0), 90), settings=settings))
    me.press("y")
    run = Controls((1, 0))
    _hold(me, (20, Controls()), (51, run), (3, Controls((1, 0), jump=True)), (8, run))
    me.window.layout.timeline.seconds = 2.5
    _look(me, (4, -3.6, 0), 35)
    return me


def findings() -> User:
    """Show the Findings tab on a level with keys and switches."""
    me = _paused("vault")
    me.press("f7")
    me.wait_for(lambda: me.work.analysis.reach)
    me.settle()
    me.click("skip treasure")
    _look(me, (15, -1.5, 0), 18)
    return me


def soft_lock() -> User:
    """Show a soft-lock, in a level whose only key opens either of two doors."""
    me = _paused(HERE / "two-doors.json")
    me.press("f7")
    me.wait_for(lambda: me.work.analysis.reach)
    me.settle()
    me.click(f"soft-lock {me.work.findings.groups()['soft-lock'][0].title}")
    _look(me, (0, 0.5, 0), 34)
    return me


def page(folder: Path) -> None:
    """Write the page of that level and of the vault, and take its picture with Chromium."""
    levels = folder / "levels"
    levels.mkdir()
    shutil.copy(HERE / "two-doors.json", levels)
    save_level(load_level("vault"), levels / "vault.json")
    with chdir(folder):
        run_command(["reach", "levels", "--html", "page.html"])
    words = ["chromium", "--headless", "--no-sandbox", "--hide-scrollbars", "--window-size=1400,860"]
    words += ["--virtual-time-budget=4000", f"--screenshot={HERE / 'page.png'}", (folder / "page.html").as_uri()]
    subprocess.run(words, check=True, capture_output=True)


def rules() -> User:
    """Show how the two clipping rules differ."""
    me = _paused("gallery")
    me.press("shift+c")
    _look(me, (0, 0.5, 0.6), 37)
    return me


def why() -> User:
    """Show why an edge was kept or removed."""
    me = _paused("gallery")
    _look(me, (-0.5, 1, -4), 76)
    me.click((-1.1, 1, -5))
    return me


def editor() -> User:
    """Show the editor with a selection."""
    me = _paused("yard")
    _look(me, (5, 1, -6), 60)
    me.click((6, 1.5, -8))
    me.press("u")
    me.drag((3, 1.5, -8), (5, 1.5, -8))
    me.press("5", "m")
    _look(me, (4.5, 1, -6.5), 34)
    return me


def kcc() -> User:
    """Show the controller's contacts and probes."""
    me = _paused("yard", Spawn((-1, 0, 5), 225))
    me.press("k")
    me.click("debug tab")
    _hold(me, (19, Controls((-0.8, -0.6))))
    me.work.panes.main.camera.orbit(-90, 0)
    _look(me, (-2, 0.8, 4), 140)
    return me


def hanging() -> User:
    """Show the character hanging from a ledge."""
    me = User("climb")
    me.press("p", "y")
    me.click("debug tab")
    for _ in me.work.session.history.play(load_script(HERE.parent / "tests" / "data" / "climb_script.json")):
        pass
    me.work.playback.seek(560)
    me.work.panes.main.camera.orbit(-95, -10)
    _look(me, (16, 3, 0.5), 62)
    return me


def rerun() -> User:
    """Show the same input running again after a change of settings."""
    me = _paused("climb", Spawn((5.4, 0, 0), 90))
    _hold(me, (27, Controls((1, 0))), (2, Controls((1, 0), jump=True)), (50, Controls((1, 0))), (20, Controls()))
    me.click("settings tab")
    me.work.playback.change_settings({"run_speed": 3.5})
    _look(me, (9, 0.5, 0), 66)
    return me


def reach() -> User:
    """Show the graded links of a search."""
    me = _paused("yard")
    me.work.playback.change_settings({"jump_speed": 2.0, "can_grab": False})
    me.press("f7")
    me.wait_for(lambda: me.work.analysis.reach)
    me.settle()
    me.click("show easy", "show fair", "show hard", "show frame-perfect")
    _look(me, (0, 1, -1.5), 30)
    return me


def moving() -> User:
    """Show the character among movers and volumes."""
    me = User("course")
    me.work.playback.route.extend(load_script(HERE.parent / "tests" / "data" / "course_run.json").controls())
    me.wait(1075)
    me.press("p")
    _look(me, (58, 5, 0), 34)
    return me


def route() -> User:
    """Show the route to one marker."""
    me = _paused("course")
    me.press("f7", "y")
    me.wait_for(lambda: me.work.analysis.reach)
    me.settle()
    me.click("route air jump", "play finding")
    me.wait_for(lambda: not me.work.playback.route)
    me.press("p")
    _look(me, (0, 2, 0), 40)
    return me


def real_map(path: Path) -> User:
    """Show a real map."""
    me = _paused(path)
    _look(me, add(me.sim.player.position, (1.5, -1.5, 1.5)), 36)
    return me


def _save(image: Image.Image, name: str) -> None:
    image.save(HERE / f"{name}.png", optimize=True)
    print(f"wrote {name}.png")


def _film(frames: list[Image.Image], name: str) -> None:
    """One palette for all frames, so that each is stored as the little that changed."""
    sample = Image.new("RGB", (frames[0].width, 4 * frames[0].height))
    for row in range(4):
        sample.paste(frames[row * len(frames) // 4], (0, row * frames[0].height))
    palette = sample.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(HERE / f"{name}.gif", save_all=True, append_images=rest, duration=80, loop=0)
    print(f"wrote {name}.gif")


def _take(me: User, name: str, has_hints: bool = False) -> None:
    me.move((-1, -1))
    me.work.notices.message = ""
    me.work.session.saved = me.sim.level()
    _save(_still_picture(me, has_hints), name)
    me.window.close()
    me.window.files.recovery.discard()


def main() -> None:
    """Make the pictures that the command line names, or all of them."""
    parser = argparse.ArgumentParser(prog="python dev.py pictures", description=__doc__)
    parser.add_argument("--map", type=Path, help="lqdm2.map; without it, map.png is left as it is")
    parser.add_argument("--kit", type=Path, help="the folder of Kenney's 3D platformer kit; make only live.gif")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["LEDGELAB_HOME"] = home
        if args.kit:
            _film(list(late_jump(Path(shutil.copytree(args.kit, Path(home) / "game" / "kit")))), "live")
            return
        _take(first_screen(), "first-screen", has_hints=True)
        scenes = (rules, why, editor, kcc, hanging, ignored, rerun, reach, moving, route, findings, soft_lock)
        for scene in scenes:
            _take(scene(), scene.__name__.replace("_", "-"))
        page(Path(home))
        if args.map:
            _take(real_map(args.map), "map")
        for section in (sections.hook, sections.contacts):
            _save(_image(section()), section.__name__)
        _film(list(dragging()), "drag")
        _film(list(grading()), "grades")


if __name__ == "__main__":
    main()
