"""Synthetic scenes, sample mining and fitting."""
