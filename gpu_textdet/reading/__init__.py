"""The stages that turn found words into text."""
