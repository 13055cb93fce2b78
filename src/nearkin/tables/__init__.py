"""Tables in and out: reading files and frames, typing and encoding their columns, writing results."""
