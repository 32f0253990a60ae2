# Fact-Flow's method with models that a CPU can tune.
attention: null
tuning:
  encoder: facebook/dinov2-small
  last_blocks: null
  per_modality: true
  loss: findings
  schedule: {epochs: 3, batch: 8, learning_rate: 2.0e-5}
writer:
  kind: multimodal
  prompt: {retrieved: false}
