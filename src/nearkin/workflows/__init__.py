"""The jobs that users ask for, from a table to a result."""
