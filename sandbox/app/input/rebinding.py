"""Giving a command or one of the player's controls another key."""

from dataclasses import dataclass

import pygame

from sandbox.app.files.preferences import Preferences
from sandbox.app.input.commands import Command, Commands
from sandbox.app.input.player_input import Key, PlayerInput, stored_name
from sandbox.app.input.shortcuts import COMMAND_KEYS, chords, in_local_words, key_name, scancode_of
from sandbox.app.modes import KeyList, Modes, Rebinding


@dataclass
class KeyBindings:
    """Changes the keys, keeps them in the preferences, and says in the key list what came of each change."""

    commands: Commands
    player_input: PlayerInput
    preferences: Preferences
    modes: Modes

    def ask(self, rebinding: Rebinding) -> None:
        """Wait for the new key of a command or a control."""
        self._say("")
        self.modes.push(rebinding)

    def rebind(self, rebinding: Rebinding, event: pygame.event.Event, mods: int) -> None:
        """Take a key press as the new key. Whatever had it loses it, but the player never does to a command."""
        old_control = None if mods & COMMAND_KEYS else self.player_input.control_of(scancode_of(event))
        if rebinding.is_control:
            self._rebind_control(rebinding.name, event, old_control)
        elif old_control:
            self._say(f"The player uses that key for {old_control}. Press another, or Esc.")
        else:
            self._rebind_command(self.commands[rebinding.name], next(iter(chords(event, mods)), ""))

    def reset(self) -> None:
        """Give every command and control its usual keys."""
        self.preferences.keys.clear()
        self._finish("Every key is as it was at first")

    def _rebind_control(self, control: str, event: pygame.event.Event, old_control: str | None) -> None:
        key = key_name(event)
        loser = ""
        rival = self.commands.for_key(event, 0)
        if rival:
            self._take_from(rival, key)
            loser = rival.label
        if old_control and old_control != control:
            self.preferences.keys.pop(stored_name(old_control), None)
            loser = old_control
        self.preferences.keys[stored_name(control)] = Key(scancode_of(event), key.title()).stored()
        self._finish(_change_in_words(key, control, loser))

    def _rebind_command(self, command: Command, chord: str) -> None:
        loser = ""
        rival = self.commands.with_key(chord)
        if rival and rival is not command:
            self._take_from(rival, chord)
            loser = rival.label
        self.preferences.keys[command.name] = chord
        self._finish(_change_in_words(chord, command.label, loser))

    def _take_from(self, command: Command, chord: str) -> None:
        """Leave a command with another of its keys, or with none."""
        self.preferences.keys[command.name] = next((key for key in command.keys if key != chord), "")

    def _finish(self, note: str) -> None:
        self.modes.close(Rebinding)
        self._say(note)
        self.preferences.save()
        self.commands.bind()

    def _say(self, note: str) -> None:
        key_list = self.modes.find(KeyList)
        if key_list:
            key_list.note = note


def _change_in_words(key: str, winner: str, loser: str) -> str:
    words = f"{in_local_words(key.title())} is now {winner}"
    return f"{words}, and no longer {loser}" if loser else words
