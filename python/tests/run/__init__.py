"""The tests of getrf-run."""
