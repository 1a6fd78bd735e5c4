"""Threads, scratch files, atomic writes, progress and extras. Nothing here knows of speech."""
