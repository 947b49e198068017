"""Flags and variables, declared once in `options`, read by `parsing` into one frozen `Settings`."""
