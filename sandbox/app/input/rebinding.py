"""Giving a command or one of the player's controls another key."""

import pygame

from sandbox.app.input.commands import Commands
from sandbox.app.input.player_input import CONTROL
from sandbox.app.input.shortcuts import COMMAND_KEYS, chords, key_name
from sandbox.app.workspace import Workspace


def rebind(work: Workspace, commands: Commands, event: pygame.event.Event, mods: int) -> None:
    """Whatever had the key loses it, and the list says so. A command cannot take one of the player's keys."""
    name, keys, scancode = work.rebinding, work.preferences.keys, getattr(event, "scancode", 0)
    role = None if mods & COMMAND_KEYS else work.keys.role_of(scancode)
    if name.startswith(CONTROL):
        rival = commands.for_key(event, 0)
        keys.pop(CONTROL + (role or ""), None)
        keys[name] = f"{scancode} {key_name(event).title()}"
        lost = role if role and CONTROL + role != name else rival.label if rival else ""
        key, label = key_name(event), name.removeprefix(CONTROL)
    elif role:
        work.rebinding_note = f"The player uses that key for {role}. Press another, or Esc."
        return
    else:
        key = next(iter(chords(event, mods)), "")
        rival, label = commands.with_key(key), commands[name].label
        lost, keys[name] = rival.label if rival and rival.name != name else "", key
    if rival and rival.name != name:
        keys[rival.name] = next((each for each in rival.keys if each != key), "")
    _finish(work, commands, f"{key.title()} is now {label}" + f", and no longer {lost}" * bool(lost))


def reset_keys(work: Workspace, commands: Commands) -> None:
    work.preferences.keys.clear()
    _finish(work, commands, "Every key is as it was at first")


def _finish(work: Workspace, commands: Commands, words: str) -> None:
    work.rebinding, work.rebinding_note = "", words
    work.preferences.save()
    commands.bind()
