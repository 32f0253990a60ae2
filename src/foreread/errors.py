"""The errors that foreread raises on purpose. Each message names the cause and the remedy."""


class ForereadError(Exception):
    """A problem with the caller's input, as opposed to a fault in foreread."""


class ArchiveError(ForereadError):
    """An archive cannot be read, or holds too little to learn from."""


class FileError(ForereadError):
    """A file is damaged or past a limit. The message is the reason, for its reader to place."""


class ModelError(ForereadError):
    """A model folder or a trunk cannot be read or written."""


class SettingsError(ForereadError):
    """A plan or a taxonomy is not valid."""
