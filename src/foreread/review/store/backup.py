"""Copy a store while it is in use. The copy is itself a store, to serve or to copy back."""

from contextlib import closing
from pathlib import Path

from foreread.archive.files import digest
from foreread.errors import ForereadError, OutputError
from foreread.review.store.database import DATABASE, SERVING_LOCK, Store
from foreread.runtime.folders import FolderKind
from foreread.runtime.progress import Progress
from foreread.study import File

_FOLDER = FolderKind("store", (DATABASE,), rf"files|scratch|{DATABASE}(-wal|-shm|-journal)?")


def back_up(store: Store, folder: Path, progress: Progress, overwrite: bool = False) -> int:
    """The database goes first: every file that it names was on the disk before it was named."""
    if (folder / SERVING_LOCK).exists() or (folder.exists() and folder.samefile(store.folder)):
        raise OutputError(
            f"{folder} is a store in its own right, and may have reports that no other has. "
            "Choose another path: even --overwrite leaves it alone."
        )
    with _FOLDER.replacing(folder, overwrite) as fresh:
        copy = Store(fresh, create=True)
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
    return int(count)
