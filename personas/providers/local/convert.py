"""Converts SmolLM2's or SmolLM3's published weights to a GGUF file, a tensor at a time and without PyTorch."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Precision
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

from personas.providers.local.sources import weights_in

_SETTINGS = ("config.json", "tokenizer.json", "tokenizer_config.json")
_TEMPLATE = "chat_template.jinja"
_SMOLLM3_SHARDS = ("model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors")
FOUR_BITS_FROM = 2_000_000_000  # bytes of weights; smaller models fall apart at four bits, and are fast anyway


def files_of(repository: str) -> tuple[str, ...]:
    return (*_SETTINGS, *((_TEMPLATE, *_SMOLLM3_SHARDS) if "SmolLM3" in repository else ["model.safetensors"]))


def convert(folder: Path, target: Path, on_progress: Callable[[float], None]) -> None:
    config, tokenizer, chat = (json.loads((folder / name).read_text(encoding="utf-8")) for name in _SETTINGS)
    shards, is_third = weights_in(folder), config["model_type"] == "smollm3"
    usual = Precision.Q4_0 if sum(shard.stat().st_size for shard in shards) >= FOUR_BITS_FROM else Precision.Q8_0
    unfinished = target.with_suffix(".unfinished")
    writer = gguf.GGUFWriter(unfinished, "smollm3" if is_third else "llama")
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{usual.name}"])
    _describe_network(writer, config)
    _describe_vocabulary(writer, config, tokenizer)
    writer.add_tokenizer_pre("smaug-bpe" if is_third else "smollm")  # llama.cpp's names for how each splits text
    writer.add_chat_template(chat.get("chat_template") or (folder / _TEMPLATE).read_text(encoding="utf-8"))

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = {name: tensor for shard in shards for name, tensor in SafetensorsLocal(shard).tensors.items()}
    for done, (name, tensor) in enumerate(tensors.items()):
        on_progress(done / len(tensors))
        values = _in_llama_cpp_order(name, _floats(tensor), config)
        # The embedding is also the output layer, where rounding does the most harm.
        precision = Precision.F32 if values.ndim == 1 else Precision.Q8_0 if "embed_tokens" in name else usual
        stored_name = names.get_name(name, try_suffixes=[".weight"]) or name
        writer.add_tensor(stored_name, gguf.quantize(values, precision), raw_dtype=precision)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.replace(target)


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _describe_vocabulary(writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    tokens = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    tokens |= {added["id"]: added["content"] for added in tokenizer["added_tokens"]}
    kinds = dict.fromkeys(range(len(tokens)), gguf.TokenType.NORMAL)
    for added in tokenizer["added_tokens"]:  # a control token is never printed, and <think> must be
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    writer.add_tokenizer_model("gpt2")
    writer.add_token_list([tokens[number] for number in kinds])
    writer.add_token_types(list(kinds.values()))
    writer.add_token_merges(
        [" ".join(pair) if isinstance(pair, list) else pair for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _floats(tensor: LocalTensor) -> NDArray[np.float32]:
    values: NDArray[np.float32] = gguf.dequantize(tensor.mmap_bytes(), Precision[tensor.dtype])
    return values.reshape(tensor.shape)


def _in_llama_cpp_order(name: str, values: NDArray[np.float32], config: dict[str, Any]) -> NDArray[np.float32]:
    """Reorders the rows of a query or key projection for llama.cpp.

    Rotary embedding pairs a head's two halves in the published layout, and neighbouring rows in llama.cpp's.
    """
    if not name.endswith(("q_proj.weight", "k_proj.weight")):
        return values
    head_size = config["hidden_size"] // config["num_attention_heads"]
    rows = np.arange(len(values)).reshape(-1, 2, head_size // 2).transpose(0, 2, 1)
    return values[rows.ravel()]
