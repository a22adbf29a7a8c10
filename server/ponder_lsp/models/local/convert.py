"""Turns a Llama-family safetensors folder into one 8-bit GGUF file, with numpy alone."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from ponder_lsp.errors import PonderError

ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "qwen2": gguf.MODEL_ARCH.QWEN2}
DTYPES = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
Q8_0 = gguf.GGMLQuantizationType.Q8_0
USE_GGUF = "Name a GGUF repository or file instead."


@dataclass(frozen=True)
class Stored:
    """Where one tensor lies in a safetensors file."""

    path: Path
    offset: int
    dtype: str
    shape: tuple[int, ...]

    def load(self) -> NDArray[np.float32]:
        raw = np.fromfile(self.path, DTYPES[self.dtype], math.prod(self.shape), offset=self.offset)
        if self.dtype == "BF16":
            return (raw.astype(np.uint32) << 16).view(np.float32).reshape(self.shape)
        return raw.astype(np.float32).reshape(self.shape)


def check_supported(config: dict[str, Any]) -> None:
    """Refuse what would load and then write nonsense. Cheap, so it runs before the download."""
    if (kind := config.get("model_type")) not in ARCHITECTURES:
        raise PonderError(f"Only Llama-family weights can be converted, not {kind!r}. {USE_GGUF}")
    if config.get("quantization_config") or _rope(config).get("rope_type", "default") != "default":
        raise PonderError(f"Quantised or rope-scaled weights cannot be converted. {USE_GGUF}")


def convert(folder: Path, target: Path, progress: Callable[[int], None]) -> None:
    """Holds one tensor in memory at a time. `progress` gets a percentage."""
    config = _read_json(folder / "config.json")
    check_supported(config)
    writer = gguf.GGUFWriter(target, config["model_type"])
    _describe_network(writer, config)
    _describe_tokenizer(writer, folder, config)
    names = gguf.get_tensor_name_map(
        ARCHITECTURES[config["model_type"]], config["num_hidden_layers"]
    )
    tensors = dict(_stored_tensors(folder))
    for source, stored in tensors.items():
        name = names.get_name(source, try_suffixes=(".weight", ".bias"))
        if name is None or stored.dtype not in DTYPES:
            raise PonderError(f"The tensor {source} cannot be converted. {USE_GGUF}")
        kind = _kind(stored)
        block, size = gguf.GGML_QUANT_SIZES[kind]
        length = math.prod(stored.shape) // block * size
        writer.add_tensor_info(name, stored.shape, np.dtype(np.float32), length, kind)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for done, (source, stored) in enumerate(tensors.items(), 1):
            values = _rotary_order(source, stored.load(), config)
            writer.write_tensor_data(gguf.quantize(values, _kind(stored)))
            progress(100 * done // len(tensors))
    finally:
        writer.close()


def _kind(stored: Stored) -> gguf.GGMLQuantizationType:
    fits = len(stored.shape) == 2 and stored.shape[1] % gguf.GGML_QUANT_SIZES[Q8_0][0] == 0
    return Q8_0 if fits else gguf.GGMLQuantizationType.F32


def _stored_tensors(folder: Path) -> Iterator[tuple[str, Stored]]:
    for path in sorted(folder.glob("model*.safetensors")):
        with path.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            header = json.loads(file.read(length))
        for name, entry in header.items():
            if name != "__metadata__" and not name.endswith("inv_freq"):
                offset = 8 + length + entry["data_offsets"][0]
                yield name, Stored(path, offset, entry["dtype"], tuple(entry["shape"]))


def _rotary_order(
    name: str, values: NDArray[np.float32], config: dict[str, Any]
) -> NDArray[np.float32]:
    """llama.cpp rotates a Llama's neighbouring rows; the checkpoint pairs each head's halves."""
    heads = {"q_proj": config["num_attention_heads"], "k_proj": _key_heads(config)}
    count = heads.get(name.split(".")[-2])
    if count is None or config["model_type"] != "llama":
        return values
    return values.reshape(count, 2, -1, *values.shape[1:]).swapaxes(1, 2).reshape(values.shape)


def _key_heads(config: dict[str, Any]) -> int:
    return int(config.get("num_key_value_heads", config["num_attention_heads"]))


def _rope(config: dict[str, Any]) -> dict[str, Any]:
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    return {"rope_type": rope.get("type", "default"), **config, **rope}


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    head = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(_key_heads(config))
    writer.add_key_length(head)
    writer.add_value_length(head)
    writer.add_rope_dimension_count(head)
    writer.add_rope_freq_base(_rope(config).get("rope_theta", 10_000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _describe_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = _read_json(folder / "tokenizer.json")
    options = _read_json(folder / "tokenizer_config.json")
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_splitter(tokenizer))
    tokens = [f"[PAD{number}]" for number in range(config["vocab_size"])]
    kinds = [gguf.TokenType.UNUSED] * len(tokens)
    for token, number in tokenizer["model"]["vocab"].items():
        tokens[number], kinds[number] = token, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]], kinds[added["id"]] = added["content"], kind
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    for role, add in (("bos", writer.add_bos_token_id), ("eos", writer.add_eos_token_id)):
        if token := options.get(f"{role}_token"):
            add(tokens.index(token if isinstance(token, str) else token["content"]))
    writer.add_add_bos_token(False)  # The chat template writes it where the model wants one.
    separate = folder / "chat_template.jinja"
    template = separate.read_text("utf-8") if separate.exists() else options.get("chat_template")
    if not template:
        raise PonderError("This model has no chat template. Name its Instruct variant instead.")
    writer.add_chat_template(template)


def _splitter(tokenizer: dict[str, Any]) -> str:
    """llama.cpp's name for the way in which text is split before byte pairs are merged."""
    first, *_ = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [{}])
    pattern = first.get("pattern", {}).get("Regex", "")
    if first.get("type") == "Digits":
        return "smollm"
    if r"|\p{N}{1,3}|" in pattern:
        return "llama-bpe"
    if r"|\p{N}|" in pattern:
        return "qwen2"
    raise PonderError(f"This model's tokenizer cannot be converted. {USE_GGUF}")


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
