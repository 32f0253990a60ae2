# Edit this, and pass it to `foreread train --plan`.
format: 1
seed: 3
folds: 5
trunk: tiny-trunk
image_size: 64
depths: [0.5, 0.75]
dimensions: 32
attention: {width: 8, epochs: 16.0, most_steps: 5000, learning_rate: 0.002, patch_share: 0.4}
tuning: null
min_patients: 5
min_shared: 3
max_labels: 100
llm: {batch: 20, token_budget: 3000}
logit_adjustment: 1.0
calibrated: true
retriever: {contrastive_weight: 0.33, temperature: 0.07, steps: 40, learning_rate: 0.003}
routing: {neighbours: 6, decay: 0.2, smoothing: 1.0e-05, steepness: 10.0, trend_weight: 1.0,
  threshold: 0.04, form: majority}
confident: 0.7
writer:
  kind: composer
  model: HuggingFaceTB/SmolVLM-256M-Instruct
  prompt: {images: true, labels: true, retrieved: true, image_size: 192, image_tokens: 256}
  lora_rank: 16
  gradient_checkpointing: false
  schedule: {epochs: 2.0, batch: 4, learning_rate: 0.0005, weight_decay: 0.01}
