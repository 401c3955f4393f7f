"""The toolbar, the docks, the timeline and the dialogs. Each draws itself and says what its widgets do."""
