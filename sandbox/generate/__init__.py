"""New episodes, made from templates."""
