"""Episode and trace to verdict."""
