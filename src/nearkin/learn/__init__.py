"""Votes, folds, the all-k sweep, column weights and intervals: arrays in, arrays out."""
