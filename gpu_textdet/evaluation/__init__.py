"""Labelled sets, scoring rules and timing."""
