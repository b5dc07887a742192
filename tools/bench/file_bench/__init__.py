"""The parts of files.py."""
