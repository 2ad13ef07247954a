"""What capture refuses. The rest of the input still goes in."""

MAX_ATTACHMENT = 100 * 2**20
MAX_WAITING_ATTACHMENTS = 2 * 2**30
MAX_RECORD = 128 * 2**20
MAX_NESTING = 200
MAX_UNPACKED = 20 * 2**30

MAX_REPORTS = 100  # of skipped records in one file; the others are only counted
MAX_STRANGE = 3  # records of an unknown kind in a row, after which the person is told
