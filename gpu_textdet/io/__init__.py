"""Listing, decoding and drawing pictures."""
