"""The most that foreread accepts. Input past a limit is refused before it is decoded.

The limits are there so that a damaged or hostile file cannot exhaust the memory or the disk.
"""

PIXELS = 50_000_000  # in one frame
FRAMES = 5_000  # in one file
IMAGES_A_STUDY = 2_000
REPORT_CHARACTERS = 50_000
NOTES_CHARACTERS = 5_000
FILE_BYTES = 4_000_000_000
TABLE_BYTES = 500_000_000
ZIP_MEMBERS = 1_000_000
UPLOAD_BYTES = 4_000_000_000
FILES_AN_UPLOAD = 5_000
# Compressed data may expand this many times, or to this size, whichever is more.
EXPANSION = 200
EXPANDED_BYTES = 200_000_000


def expands_too_far(compressed: int, expanded: int) -> bool:
    return expanded > max(EXPANSION * compressed, EXPANDED_BYTES)
