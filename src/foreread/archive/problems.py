"""What is wrong with an archive, and where."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Problem:
    """One thing that is wrong with an archive. `where` is its file and row, or its section."""

    where: str
    what: str

    def __str__(self) -> str:
        return f"{self.where}: {self.what}"
