# Fact-Flow at its published size, for a GPU. Its text gives no rates, ranks or epochs.
attention: null
tuning:
  encoder: facebook/dinov3-convnext-base-pretrain-lvd1689m
  last_blocks: null
  per_modality: true
  loss: findings
  schedule: {epochs: 20, batch: 16, learning_rate: 5.0e-5}
dimensions: 1024
logit_adjustment: 1
writer:
  kind: multimodal
  model: google/medgemma-4b-it
  prompt: {retrieved: false, image_size: 896, image_tokens: 4096}
  lora_rank: 16
  gradient_checkpointing: true
  schedule: {epochs: 5, batch: 4, learning_rate: 1.0e-4}
