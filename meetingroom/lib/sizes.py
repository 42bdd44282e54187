"""The size limits of uploads, imports and a room's files."""

MB = 2**20

LARGEST_FILE, MOST_BYTES, MOST_FILES = 25 * MB, 200 * MB, 5000  # the last two, of one import and of one room
MOST_PICTURES = 20  # of one document, and of one request to a model

TOO_LARGE = f"It is larger than {LARGEST_FILE // MB} MB."
