"""The order of a section's columns in every table of truths, scores and probabilities."""

from collections.abc import Collection, Sequence
from typing import Any, TypeVar

from foreread.study import Flags

Table = TypeVar("Table", bound=Any)  # of NumPy or PyTorch, with the columns on its last axis


class LabelColumns:
    """A section's columns: first whether it is abnormal at all, and then one for each label."""

    ABNORMAL = 0

    def __init__(self, labels: Sequence[str]) -> None:
        self._columns = {label: column for column, label in enumerate(labels, self.ABNORMAL + 1)}

    def of(self, label: str | None) -> int:
        """A label's column or, with no label, that of any abnormality."""
        return self.ABNORMAL if label is None else self._columns[label]

    def row(self, abnormal: bool, labels: Collection[str]) -> list[bool]:
        return [abnormal, *(label in labels for label in self._columns)]

    def by_label(self, row: Any) -> dict[str, Any]:
        return dict(zip(self._columns, self.labelled(row).tolist(), strict=True))

    def chosen(self, row: Flags) -> set[str]:
        """The labels whose columns are true."""
        return {label for label, flag in self.by_label(row).items() if flag}

    @classmethod
    def abnormal(cls, table: Table) -> Table:
        """The column that says whether the section is abnormal, as a view."""
        return table[..., cls.ABNORMAL]  # type: ignore[no-any-return]

    @classmethod
    def labelled(cls, table: Table) -> Table:
        """Every other column, in the order of the labels."""
        return table[..., cls.ABNORMAL + 1 :]  # type: ignore[no-any-return]
