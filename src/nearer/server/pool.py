"""Taking chosen questions from the pool that the background process fills."""

from array import array
from itertools import batched

from nearer.data.kinds import Kind
from nearer.design.sessions import Question, in_fixed_order
from nearer.io.store.database import Database, marks
from nearer.server.results import POOL, result_named

_latest = dict[str, array[int]]()  # a pool's items under its random name, so that it is read once


def take_from_the_pool(kind: Kind, count: int, database: Database) -> dict[str, Question]:
    """Return up to so many questions that nobody has open, each under a key that reserves it."""
    query = (
        "UPDATE study SET pool_used = pool_used + ? WHERE pool_kind = ? AND pool_used < pool_size "
        "RETURNING pool_name, pool_used"
    )
    if not count or not (row := database.one(query, count, str(kind))):
        return {}
    name, end = row
    if (items := _latest.get(name)) is None:
        _latest.clear()
        items = _latest[name] = array("i", result_named(POOL, database) or b"")
    taken = items[(end - count) * kind.width : end * kind.width]
    questions = {
        f"{kind} {in_fixed_order(kind, question)}": question
        for question in map(list, batched(taken, kind.width, strict=True))
    }
    query = f"SELECT reserved FROM questions WHERE reserved IN ({marks(len(questions))})"
    for (key,) in database.run(query, *questions):
        del questions[key]
    return questions
