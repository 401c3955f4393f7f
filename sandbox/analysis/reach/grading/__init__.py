"""How hard a leap is: its windows and its slack."""
