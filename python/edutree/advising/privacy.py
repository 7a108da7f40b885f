"""What a report may show."""

# A figure about fewer students than this could be traced to one of them.
SMALLEST_GROUP = 10
