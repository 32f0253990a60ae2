# ORM-RAG's method with models that a CPU can tune.
attention: null
tuning:
  encoder: facebook/dinov2-small
  last_blocks: 2
  loss: retrieval
  schedule: {epochs: 3, batch: 8, learning_rate: 1.0e-4, weight_decay: 0}
retriever: {contrastive_weight: 0.33, temperature: 0.07, steps: 0}
writer:
  kind: multimodal
  prompt: {labels: false}
