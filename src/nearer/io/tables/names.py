"""Looking columns up by name, number or pattern."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from nearer.data.labels import plain_name, sort_naturally
from nearer.errors import InputError


class Header:
    """A table's column names, looked up whatever their case and punctuation."""

    def __init__(self, source: str, names: Sequence[str]) -> None:
        self.source, self.names = source, [name.strip() for name in names]
        self.plain = list(map(plain_name, names))

    def has(self, names: str) -> bool:
        """Whether it has all of these names, which spaces separate."""
        return all(name.replace("_", "") in self.plain for name in names.split())

    def find(self, name: str) -> list[int]:
        """Return the columns with this name, or that match it as a pattern, or that stand at it.

        The name of a matrix gives its columns, which are called "votes 1", "votes 2" and so on.
        """
        for known, wanted in ((self.names, name), (self.plain, plain_name(name))):
            if wanted and wanted in known and (known is self.names or "*" not in name):
                if known.count(wanted) > 1:
                    raise InputError(f"{self.source} has more than one column named {name!r}.")
                return [known.index(wanted)]
        if re.fullmatch("[0-9]{1,9}", name):
            return [int(name) - 1] if 1 <= int(name) <= len(self.names) else []
        pattern = name.casefold()
        matches = [
            at
            for at, own in enumerate(map(str.casefold, self.names))
            if own and (fnmatchcase(own, pattern) or re.sub(" [0-9]+$", "", own) == pattern)
        ]
        ordered = sort_naturally([self.names[at] for at in matches])
        places = {own: place for place, own in enumerate(ordered)}
        return sorted(matches, key=lambda at: places[self.names[at]])

    def find_all(self, names: Sequence[str]) -> tuple[int, ...]:
        """Return the columns that `find` gives for each name, or raise `InputError`."""
        for name in names:
            if not self.find(name):
                raise InputError(f"{self.source} has no column {name!r}. {self.listing()}")
        return tuple(column for name in names for column in self.find(name))

    def listing(self) -> str:
        """Return a sentence that lists the columns."""
        shown = ", ".join(repr(name)[:40] for name in self.names[:60])
        return f"Its columns are {shown}{' and more' * (len(self.names) > 60)}."
