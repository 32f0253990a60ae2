"""Real architectures, a few thousand random weights each, saved as a user's folder would be."""

import tokenizers
import torch
import transformers as t

TEXT = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
}
VIT = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
ARCHITECTURES = ("smolvlm", "internvl", "qwen2.5-vl", "gemma3", "llava")


def _tokenizer(*special, **named):
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    bytewise = tokenizers.Tokenizer(
        tokenizers.models.BPE({c: n for n, c in enumerate(alphabet)}, [])
    )
    bytewise.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    bytewise.decoder = tokenizers.decoders.ByteLevel()
    made = t.PreTrainedTokenizerFast(
        tokenizer_object=bytewise,
        bos_token="<s>",
        eos_token="</s>",
        pad_token="<pad>",
        extra_special_tokens=named,
    )
    made.add_tokens(["<end>", *special], special_tokens=True)
    return made


def _template(image):
    return (
        "{% for m in messages %}{{ m.role }}: {% for part in m.content %}"
        f"{{{{ '{image}' if part.type == 'image' else part.text }}}}"
        "{% endfor %}<end>\n{% endfor %}{% if add_generation_prompt %}assistant:{% endif %}"
    )


def _parts(name):
    """A processor, and a function from the text settings and token ids to the configuration."""
    square = {"height": 56, "width": 56}
    seeing = {**VIT, "image_size": 56, "patch_size": 14}
    if name == "smolvlm":
        processor = t.Idefics3Processor(
            t.Idefics3ImageProcessor(), _tokenizer(), chat_template=_template("<image>")
        )
        return processor, lambda text, ids: t.Idefics3Config(
            text_config=text | {"model_type": "llama"},
            vision_config=seeing,
            image_token_id=ids("<image>"),
            pad_token_id=ids("<pad>"),
        )
    if name == "internvl":
        words = _tokenizer(
            start_image_token="<img>",
            end_image_token="</img>",
            context_image_token="<IMG_CONTEXT>",
            video_token="<video>",
        )
        processor = t.InternVLProcessor(
            t.GotOcr2ImageProcessor(size=square),
            words,
            t.InternVLVideoProcessor(),
            4,
            _template("<IMG_CONTEXT>"),
        )
        return processor, lambda text, ids: t.InternVLConfig(
            text_config=text | {"model_type": "qwen2"},
            vision_config=seeing,
            image_token_id=ids("<IMG_CONTEXT>"),
            image_seq_length=4,
        )
    if name == "qwen2.5-vl":
        marks = ("<|vision_start|>", "<|image_pad|>", "<|vision_end|>", "<|video_pad|>")
        processor = t.Qwen2_5_VLProcessor(
            t.Qwen2VLImageProcessor(),
            _tokenizer(*marks),
            t.Qwen2VLVideoProcessor(),
            _template("".join(marks[:3])),
        )
        rope = {"rope_type": "default", "rope_theta": 10000.0, "mrope_section": [2, 3, 3]}
        return processor, lambda text, ids: t.Qwen2_5_VLConfig(
            text_config=text | {"rope_parameters": rope},
            vision_config={
                "depth": 2,
                "hidden_size": 32,
                "intermediate_size": 64,
                "num_heads": 2,
                "out_hidden_size": 32,
                "fullatt_block_indexes": [1],
            },
            vision_start_token_id=ids(marks[0]),
            image_token_id=ids(marks[1]),
            vision_end_token_id=ids(marks[2]),
            video_token_id=ids(marks[3]),
        )
    if name == "gemma3":
        words = _tokenizer(
            boi_token="<start_of_image>",
            eoi_token="<end_of_image>",
            image_token="<image_soft_token>",
        )
        processor = t.Gemma3Processor(
            t.Gemma3ImageProcessor(size=square), words, _template("<start_of_image>"), 4
        )
        windowed = {
            "head_dim": 16,
            "sliding_window": 48,
            "layer_types": ["sliding_attention", "full_attention"],
        }
        return processor, lambda text, ids: t.Gemma3Config(
            text_config=text | windowed,
            vision_config=seeing,
            mm_tokens_per_image=4,
            boi_token_index=ids("<start_of_image>"),
            eoi_token_index=ids("<end_of_image>"),
            image_token_index=ids("<image_soft_token>"),
        )
    processor = t.LlavaProcessor(
        t.CLIPImageProcessor(size={"shortest_edge": 56}, crop_size=square),
        _tokenizer("<image>"),
        patch_size=14,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=_template("<image>"),
    )
    return processor, lambda text, ids: t.LlavaConfig(
        text_config=text | {"model_type": "llama"},
        vision_config=seeing | {"model_type": "clip_vision_model"},
        image_token_index=ids("<image>"),
    )


def image_text_model(name, folder):
    torch.manual_seed(0)
    processor, configure = _parts(name)
    words = processor.tokenizer
    text = TEXT | {"vocab_size": len(words)}
    text |= {
        f"{kind}_token_id": getattr(words, f"{kind}_token_id") for kind in ("bos", "eos", "pad")
    }
    model = t.AutoModelForImageTextToText.from_config(configure(text, words.convert_tokens_to_ids))
    with torch.no_grad():  # the usual start is so flat that every input gives the same text
        for weights in (w for w in model.parameters() if w.ndim == 2):
            weights.normal_(0, 0.2)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)


def encoder(folder):
    torch.manual_seed(0)
    t.ViTModel(
        t.ViTConfig(**VIT | {"num_hidden_layers": 3}, image_size=64, patch_size=8)
    ).save_pretrained(folder)
    return str(folder)
