"""Converts a Granite 4.0 (dense) or SmolLM2 model from safetensors to GGUF, quantized to Q8_0.

llama.cpp's own converter needs PyTorch, and its binary packages leave it out.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors

# By model_type: llama.cpp's names for the architecture and for the pre-tokenizer.
FAMILIES = {"granitemoehybrid": (gguf.MODEL_ARCH.GRANITE, "dbrx"), "llama": (gguf.MODEL_ARCH.LLAMA, "smollm")}
SMOLLM2_VOCABULARY_SIZE = 49152


class Unsupported(Exception):
    """The model is of a kind that this converter does not know."""


def load(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def check(config: dict[str, Any]) -> None:
    granite = config.get("model_type") == "granitemoehybrid" and "mamba" not in config["layer_types"]
    smollm2 = config.get("model_type") == "llama" and config["vocab_size"] == SMOLLM2_VOCABULARY_SIZE
    if not (granite or smollm2) or config.get("num_local_experts") or config.get("torch_dtype") != "bfloat16":
        raise Unsupported("only dense Granite 4.0 and SmolLM2 are converted; name a .gguf file for any other")


def add_shape(writer: Any, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    if "logits_scaling" in config:
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def add_tokenizer(writer: Any, folder: Path, pre_tokenizer: str) -> None:
    tokenizer = load(folder / "tokenizer.json")
    added = tokenizer["added_tokens"]
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    types = {t["content"]: gguf.TokenType.CONTROL if t["special"] else gguf.TokenType.USER_DEFINED for t in added}
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types([types.get(token, gguf.TokenType.NORMAL) for token in tokens])
    vocabulary = gguf.SpecialVocab(folder, load_merges=True)
    if pre_tokenizer == "smollm":
        vocabulary.chat_template = Path(__file__).with_name("smollm2.jinja").read_text()
    vocabulary.add_to_gguf(writer)


def tensors(folder: Path, config: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yields the weights as float32, laid out as llama.cpp's Llama has them."""
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for file in sorted(folder.glob("*.safetensors")):
        for name, tensor in sorted(safetensors.deserialize(file.read_bytes())):
            raw = np.frombuffer(tensor["data"], np.uint8)
            weights = gguf.dequantize(raw, gguf.GGMLQuantizationType.BF16).reshape(tensor["shape"])
            layer = name.split(".")[-2]
            if layer in heads:
                # Rotary embeddings pair the two halves of a head in transformers, and neighbours in llama.cpp.
                halves = weights.reshape(heads[layer], 2, -1, weights.shape[1])
                yield name, halves.swapaxes(1, 2).reshape(weights.shape)
            elif layer == "input_linear":
                for part, half in zip(("gate_proj", "up_proj"), np.split(weights, 2), strict=True):
                    yield name.replace("shared_mlp.input_linear", f"mlp.{part}"), half
            else:
                yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), weights


def convert(folder: Path, target: Path) -> None:
    config = load(folder / "config.json")
    check(config)
    architecture, pre_tokenizer = FAMILIES[config["model_type"]]
    partial = target.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, gguf.MODEL_ARCH_NAMES[architecture])
    add_shape(writer, config)
    add_tokenizer(writer, folder, pre_tokenizer)
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    for name, weights in tensors(folder, config):
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(target)
