# ORM-RAG at its published size, for a GPU. InternVL3 stands in for InternVL2, which has no
# transformers version that loads without running code from the hub.
attention: null
tuning:
  encoder: google/vit-base-patch16-224-in21k
  last_blocks: 2
  loss: retrieval
  schedule: {epochs: 30, batch: 8, learning_rate: 1.0e-5, weight_decay: 0}
dimensions: 768
retriever: {contrastive_weight: 0.33, temperature: 0.07, steps: 0}
writer:
  kind: multimodal
  model: OpenGVLab/InternVL3-1B-hf
  prompt: {labels: false, image_size: 448, image_tokens: 6144}
  lora_rank: 0
  gradient_checkpointing: true
  schedule: {epochs: 7, batch: 4, learning_rate: 4.0e-5, weight_decay: 0.01}
