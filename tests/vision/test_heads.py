import math

import numpy as np
import pytest
import torch

from foreread.vision.heads.attention_settings import AttentionSettings
from foreread.vision.heads.attention_training import PatchBags
from foreread.vision.heads.classifier_training import ClassifierData, train_classifier
from foreread.vision.heads.losses import abnormal_aware_loss, contrastive_loss, logit_adjusted_loss
from foreread.vision.heads.router import assign
from foreread.vision.heads.router_training import train_router
from foreread.vision.heads.training_images import TrainingImages


def test_logit_adjustment_makes_a_zero_score_mean_the_base_rate():
    loss = logit_adjusted_loss(torch.zeros(2), torch.tensor([1.0, 0]), torch.tensor(0.1), 1)
    assert loss.tolist() == pytest.approx([-math.log(0.1), -math.log(0.9)])


def test_contrastive_loss_by_hand():
    embeddings = torch.tensor([[1.0, 0], [2, 0], [0, 1]])
    loss = contrastive_loss(embeddings, torch.tensor([True, True, False]), 1)
    assert loss.item() == pytest.approx(-math.log(math.e / (math.e + 1)))


def test_the_abnormal_aware_loss_also_counts_normal_cases():
    assert abnormal_aware_loss(torch.tensor([5.0]), torch.tensor([False])) > 5


def test_probabilities_are_calibrated_and_a_label_without_signal_keeps_its_base_rate():
    random = np.random.default_rng(0)
    vectors = random.normal(0, 0.2, (4000, 25)).astype(np.float32)
    chance = 1 / (1 + np.exp(1 - 12 * vectors[:, 0]))
    ill = random.random(4000) < chance
    truth = np.column_stack([ill, ill, ill & (random.random(4000) < 0.1)])
    data = ClassifierData(
        vectors[:2000], None, truth[:2000], (None, 0, 1), np.arange(2000) % 5, np.ones(2000, bool)
    )
    classifier, _ = train_classifier(data, 1, None, True, 0)
    probabilities = classifier.probabilities(vectors[2000:], None)
    assert np.abs(probabilities[:, 1] - chance[2000:]).mean() < 0.05
    assert (probabilities[:, 2] <= probabilities[:, 1]).all()
    assert (probabilities[:, 2] / probabilities[:, 1]).max() < 0.2


def test_a_doubtful_image_opens_no_section_and_a_clear_one_does():
    study = [[0.99, 0.01], [0.98, 0.02]]
    assert assign(np.array([*study, [0.3, 0.7]]), 2).tolist() == [0, 0, 0]
    assert assign(np.array([*study, [0.02, 0.98]]), 2).tolist() == [0, 0, 1]
    assert assign(np.array([[0.3, 0.7]]), 2).tolist() == [1]


def test_the_router_learns_from_only_which_organs_each_study_has():
    random = np.random.default_rng(0)
    present = np.array([random.permutation(4) < random.integers(2, 5) for _ in range(80)])
    studies, organs = np.repeat(np.argwhere(present), 2, axis=0).T
    vectors = (np.eye(16)[organs] * 0.7 + random.normal(0, 0.12, (len(organs), 16))).astype(
        np.float32
    )
    _, held_out = train_router(
        list("abcd"), TrainingImages(vectors, None, studies, studies % 5), present[studies], None, 0
    )
    assert (held_out.argmax(1) == organs).mean() > 0.97


def test_attention_finds_one_odd_patch_in_one_of_several_images_and_its_side():
    random = np.random.default_rng(0)
    patches = random.normal(0, 16, (1000, 1, 16, 8)).astype(np.int8)
    ill, place = random.random(500) < 0.5, random.integers(16, size=500)
    for case in np.flatnonzero(ill):
        patches[2 * case + case % 2, 0, place[case], 0] = 100
    truth = np.column_stack([ill, ill, ill & (place % 4 < 2)])
    bags = PatchBags([[(2 * n, 0), (2 * n + 1, 0)] for n in range(400)], patches.__getitem__)
    noise = random.normal(0, 0.2, (500, 8)).astype(np.float32)
    data = ClassifierData(
        noise[:400], bags, truth[:400], (None, 0, 1), np.arange(400) % 4, np.ones(400, bool)
    )
    classifier, held_out = train_classifier(data, 1, AttentionSettings(learning_rate=0.02), True, 0)
    sums = np.array([classifier.attention.sums(image, 0) for image in patches[800:]])
    new = classifier.probabilities(noise[400:], sums[::2] + sums[1::2])
    assert ((np.concatenate([held_out, new]) > 0.5) == truth).mean(0).min() > 0.93
