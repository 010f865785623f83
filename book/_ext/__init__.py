"""Rendering the book from executed notebooks and result files."""
