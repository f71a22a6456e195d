"""The stages that lead from pixels to lines and words."""
