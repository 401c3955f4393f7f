"""What the window has to tell the user."""

_MESSAGE_SECONDS = 6.0


class Notices:
    """A passing message for the status line, and a problem for the banner."""

    def __init__(self) -> None:
        self.message = ""
        self.problem = ""  # an error that stays until it is put right or dismissed
        self._seconds_left = 0.0

    def notify(self, message: str) -> None:
        """Show a message for a few seconds."""
        self.message = message
        self._seconds_left = _MESSAGE_SECONDS

    def clear_problem(self) -> None:
        self.problem = ""

    def advance(self, seconds: float) -> bool:
        """Let time pass, and return whether the message has just run out."""
        self._seconds_left -= seconds
        if not self.message or self._seconds_left > 0:
            return False
        self.message = ""
        return True
