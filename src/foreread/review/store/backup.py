"""Copy a store while it is in use. The copy is itself a store, to serve or to copy back."""

import tempfile
from contextlib import closing
from pathlib import Path

from foreread.archive.files import digest
from foreread.errors import ForereadError
from foreread.review.store.database import Store
from foreread.runtime.progress import Progress
from foreread.study import File


def back_up(store: Store, folder: Path, progress: Progress) -> int:
    """The database goes first: every file that it names was on the disk before it was named."""
    if folder.exists():
        raise ForereadError(f"{folder} exists. Choose a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
        copy = Store(Path(scratch, "store"), create=True)
        with closing(store.connect()) as source, closing(copy.connect()) as target:
            source.backup(target)
            digests = [key for (key,) in target.execute("SELECT DISTINCT digest FROM files")]
            [count] = target.execute("SELECT count(*) FROM studies").fetchone()
        for key in progress(digests, "Copying files", len(digests)):
            copy.keep(File(store.path(key), key), key)
            if digest(File(copy.path(key), key)) != key:
                raise ForereadError(
                    f"{store.path(key)} is damaged. Restore it from an earlier backup."
                )
        copy.folder.rename(folder)
    return int(count)
