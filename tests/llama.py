"""SmolLM2-135M-Instruct in the file format that llama.cpp serves."""

import json
from pathlib import Path

import gguf
import safetensors.torch
from huggingface_hub import snapshot_download

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"


def write_gguf(path):
    source = Path(snapshot_download(NAME, allow_patterns=["*.json", "model.safetensors"]))
    config, words, chat = (
        json.loads((source / f"{name}.json").read_text("utf-8"))
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    heads, shared_heads = config["num_attention_heads"], config["num_key_value_heads"]
    out = gguf.GGUFWriter(path, "llama")
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(heads)
    out.add_head_count_kv(shared_heads)
    out.add_rope_freq_base(config["rope_theta"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    vocabulary = sorted(words["model"]["vocab"], key=words["model"]["vocab"].get)
    control = {token["content"] for token in words["added_tokens"]}
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(vocabulary)
    out.add_token_types(
        [gguf.TokenType.CONTROL if t in control else gguf.TokenType.NORMAL for t in vocabulary]
    )
    out.add_token_merges(
        [m if isinstance(m, str) else " ".join(m) for m in words["model"]["merges"]]
    )
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template(chat["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    eight_bits = gguf.GGMLQuantizationType.Q8_0
    for name, tensor in safetensors.torch.load_file(source / "model.safetensors").items():
        weights = tensor.float().numpy()
        if count := {"q_proj": heads, "k_proj": shared_heads}.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring channels, and transformers the two halves of a head.
            weights = (
                weights.reshape(count, 2, -1, weights.shape[1])
                .swapaxes(1, 2)
                .reshape(weights.shape)
            )
        known = names.get_name(name, try_suffixes=[".weight"])
        if weights.ndim == 2:
            out.add_tensor(known, gguf.quantize(weights, eight_bits), raw_dtype=eight_bits)
        else:
            out.add_tensor(known, weights)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    return path
