"""The tables of a served study, in SQL that SQLite and PostgreSQL share."""

VERSION = 1

# A question keeps its own kind and the ids of its items as they were shown, and an item's label and
# content never change. So no later edit of a study changes what an answer meant.
_TABLES = (
    """CREATE TABLE study (
        version INTEGER NOT NULL,
        secret TEXT NOT NULL,
        mark TEXT NOT NULL,
        validation TEXT NOT NULL DEFAULT '[]',
        state TEXT NOT NULL DEFAULT 'open',
        n_erased INTEGER NOT NULL DEFAULT 0,
        n_purged INTEGER NOT NULL DEFAULT 0,
        pool_name TEXT,
        pool_kind TEXT,
        pool_size INTEGER NOT NULL DEFAULT 0,
        pool_used INTEGER NOT NULL DEFAULT 0,
        worker TEXT,
        worker_seen {real} NOT NULL DEFAULT 0,
        watched {real} NOT NULL DEFAULT 0
    )""",
    """CREATE TABLE items (
        id {serial},
        label TEXT NOT NULL,
        digest TEXT,
        address TEXT NOT NULL UNIQUE,
        is_asked INTEGER NOT NULL,
        n_failures INTEGER NOT NULL DEFAULT 0
    )""",
    """CREATE TABLE participants (
        id {serial},
        token TEXT NOT NULL UNIQUE,
        label TEXT NOT NULL UNIQUE,
        parameters TEXT NOT NULL,
        condition TEXT,
        code TEXT NOT NULL,
        plan TEXT NOT NULL,
        n_given INTEGER NOT NULL DEFAULT 0,
        n_stored INTEGER NOT NULL DEFAULT 0,
        n_answers INTEGER NOT NULL DEFAULT 0,
        consented {real} NOT NULL,
        seen {real} NOT NULL,
        finished {real}
    )""",
    """CREATE TABLE questions (
        id {serial},
        participant BIGINT NOT NULL,
        kind TEXT NOT NULL,
        items TEXT NOT NULL,
        sampler TEXT NOT NULL,
        reserved TEXT,
        choice TEXT,
        seconds {real},
        answered {real}
    )""",
    "CREATE INDEX open_questions ON questions (participant, id) WHERE choice IS NULL",
    "CREATE UNIQUE INDEX reservations ON questions (reserved) WHERE reserved IS NOT NULL",
    "CREATE TABLE results (name TEXT PRIMARY KEY, content {bytes} NOT NULL)",
)
_SQLITE = {"serial": "INTEGER PRIMARY KEY AUTOINCREMENT", "real": "REAL", "bytes": "BLOB"}
_POSTGRES = {
    "serial": "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
    "real": "DOUBLE PRECISION",
    "bytes": "BYTEA",
}

FOR_SQLITE = [own.format(**_SQLITE) for own in _TABLES]
FOR_POSTGRES = [own.format(**_POSTGRES) for own in _TABLES] + [
    # The planner's statistics would keep samples of these, even of someone who was erased.
    f"ALTER TABLE participants ALTER COLUMN {column} SET STATISTICS 0"
    for column in ("token", "label", "parameters", "code")
]
