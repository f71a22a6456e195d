"""Find text in photos, in bulk, on a GPU or a CPU."""
