"""Pure batched tensor functions for the CPU and CUDA, one subject a module."""
