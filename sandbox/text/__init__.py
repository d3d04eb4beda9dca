"""Finding values in words, however they are spelled."""
