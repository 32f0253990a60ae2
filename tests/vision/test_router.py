import numpy as np

from foreread.vision.heads.linear import Linear
from foreread.vision.heads.quadratic import Quadratic
from foreread.vision.heads.router_training import train_router
from foreread.vision.heads.training_images import TrainingImages


def routed(centres, organs):
    """A router's head, and its accuracy on new images, for organs whose views lie at `centres`."""
    random = np.random.default_rng(0)
    views = random.integers(len(centres), size=400)
    vectors = (np.array(centres)[views] + random.normal(0, 0.1, (400, 2))).astype(np.float32)
    truth, rows = np.array(organs)[views], np.arange(300)
    pictures = TrainingImages(vectors=vectors[rows], patches=None, studies=rows, folds=rows % 5)
    router, _ = train_router(("a", "b"), pictures, np.eye(2, dtype=bool)[truth[rows]], None, 0)
    chosen = [router.probabilities(vector, None).argmax() for vector in vectors[300:]]
    return router.head, np.mean(chosen == truth[300:])


def test_organs_that_a_plane_divides_get_a_linear_head():
    head, accuracy = routed([(1, 0), (-1, 0)], [0, 1])
    assert isinstance(head, Linear) and accuracy == 1


def test_organs_whose_views_interleave_get_a_quadratic_head():
    head, accuracy = routed([(1, 0), (0, 1), (-1, 0), (0, -1)], [0, 1, 0, 1])
    assert isinstance(head, Quadratic) and accuracy == 1
