"""Reading glTF and GLB."""
