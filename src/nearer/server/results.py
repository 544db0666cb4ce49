"""What the background work stores for the requests to hand out."""

from nearer.io.store.database import Database

POOL = "pool"  # the items of chosen questions, as 32-bit integers
CHOOSING, ASSESSMENT, FORECAST = "choosing", "assessment", "forecast"  # JSON for the dashboard
REPORT, MAP, LEARNING = "report.html", "map.svg", "learning.svg"


def result_named(name: str, database: Database) -> bytes | None:
    """Return what was last stored under this name."""
    row = database.one("SELECT content FROM results WHERE name = ?", name)
    return row and row[0]
