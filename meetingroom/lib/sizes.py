"""The size limits of uploads, imports and a room's files."""

MB = 2**20

LARGEST_FILE, MOST_BYTES, MOST_FILES = 25 * MB, 200 * MB, 5000  # the last two, of one import and of one room

TOO_LARGE = f"It is larger than {LARGEST_FILE // MB} MB."
