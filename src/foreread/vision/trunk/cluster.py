"""A trunk that decodes and encodes on a Ray cluster."""

import logging
import os
import socket
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from foreread.archive.files import opened
from foreread.errors import FileError, ForereadError, needs_extra
from foreread.study import File
from foreread.vision.trunk.session import Features, Trunk

_RETRIES = 10  # of an image whose worker or node died
_USUAL_PORT = 6379  # Ray's default
_loaded: dict[str, Trunk] = {}  # in each worker


class ClusterTrunk(Trunk):
    """A trunk that decodes and encodes images on a Ray cluster.

    Files travel with their tasks, so the nodes need foreread and no shared disk.
    """

    def __init__(self, graph: bytes, address: str) -> None:
        super().__init__(graph)
        ray = self._ray = _connect(address)
        # In a list the graph stays a reference, and a worker fetches it only once.
        self._shared = [ray.put(graph)]
        self._task = ray.remote(max_retries=_RETRIES)(_read)
        self.threads = 2 * max(int(ray.cluster_resources().get("CPU", 1)), 1)

    def read(self, file: File) -> Features:
        with opened(file) as stream:
            carried = replace(file, content=stream.read())
        try:
            result = self._ray.get(self._task.remote(self.fingerprint, self._shared, carried))
        except self._ray.exceptions.RayError as error:
            cause = str(error).strip().rpartition("\n")[2]
            raise ForereadError(
                f"The Ray cluster failed: {cause} Every node needs this version of foreread."
            ) from error
        if isinstance(result, str):
            raise FileError(result)
        return Features(*(array.copy() for array in result))  # so that the cluster can free them


def _read(fingerprint: str, shared: list[Any], file: File) -> Features | str:
    import ray

    if fingerprint not in _loaded:
        _loaded[fingerprint] = Trunk(ray.get(shared[0]))
    try:
        return _loaded[fingerprint].read(file)
    except FileError as error:
        return str(error)


def _connect(address: str) -> Any:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    with needs_extra("ray"):
        import ray

    try:
        if address != "auto":  # Ray itself would keep trying for many minutes
            where = urlsplit(address if "://" in address else f"//{address}")
            socket.create_connection((where.hostname, where.port or _USUAL_PORT), 10).close()
        if not ray.is_initialized():
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except Exception as error:  # a wrong address, a closed port and another version all differ
        cause = str(error).strip().partition("\n")[0]
        raise ForereadError(f"Cannot join the Ray cluster at {address}: {cause}") from error
    return ray
