import os
import signal

import numpy as np
import pytest
from making import QUICK, altered, save_picture, scan
from servers import free_port

import foreread
from foreread.archive.files import digest
from foreread.study import File
from foreread.vision.trunk.cache import forget_images
from foreread.vision.trunk.cluster import ClusterTrunk

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster():
    """Both nodes stay on loopback. Ray reads these settings as it is imported."""
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
    import ray
    from ray.cluster_utils import Cluster

    sizes = {"num_cpus": 1, "object_store_memory": 100_000_000, "node_ip_address": "127.0.0.1"}
    made = Cluster(initialize_head=True, head_node_args=sizes | {"include_dashboard": False})
    second = made.add_node(**sizes)
    yield made, second
    ray.shutdown()
    made.shutdown()


def test_training_encodes_on_the_cluster_and_gives_the_same_model(
    cluster, phantom, tmp_path, monkeypatch
):
    archive, read, sent = altered(phantom, tmp_path / "a", image=None), ClusterTrunk.read, []
    examples = [
        save_picture(archive / "examples" / "head" / f"{seed}.png", scan("head", seed=7000 + seed))
        for seed in range(4)
    ]

    def basis(**options):
        """The examples leave the cache first, or the second training would reuse the first's."""
        forget_images(digest(File(path, path.name)) for path in examples)
        return foreread.train(archive, plan=QUICK, **options).state.projection.basis

    monkeypatch.setattr(
        ClusterTrunk, "read", lambda self, file: sent.append(file) or read(self, file)
    )
    spread = basis(ray=cluster[0].address)
    assert len(sent) >= 4
    assert np.array_equal(spread, basis())


def test_drafts_are_the_same_and_a_killed_worker_or_node_loses_nothing(
    cluster, model, model_folder, phantom, tmp_path
):
    import ray

    (tmp_path / "bad.png").write_bytes(b"\x89PNG")
    studies = [*sorted((phantom / "images").iterdir())[:14], tmp_path / "bad.png"]
    drafts = foreread.load(model_folder, ray=cluster[0].address).draft_all(studies)
    assert ray.cluster_resources()["CPU"] == 2
    spread = [next(drafts)]
    os.kill(ray.get(ray.remote(lambda: os.getpid()).remote()), signal.SIGKILL)
    spread += [next(drafts) for _ in range(3)]
    cluster[0].remove_node(cluster[1], allow_graceful=False)
    assert [*spread, *drafts] == list(model.draft_all(studies))


def test_a_cluster_that_is_not_there_is_named_at_once(model_folder):
    with pytest.raises(foreread.ForereadError, match="Cannot join the Ray cluster"):
        foreread.load(model_folder, ray=f"127.0.0.1:{free_port()}")
