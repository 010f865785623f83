"""What every part of the library rests on. Nothing here knows an image format or a paper."""
