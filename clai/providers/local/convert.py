"""Turn a SmolLM2 checkpoint into the GGUF file that llama.cpp reads, with 8-bit weights.

The family's smaller models are fetched as safetensors. Converting them here needs numpy alone, not PyTorch.
"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from clai.core.errors import ClaiError, Kind

CONFIG, TOKENIZER, TOKENIZER_CONFIG, WEIGHTS = FILES = (
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "model.safetensors",
)
_Q8_0 = gguf.GGMLQuantizationType.Q8_0
_Floats = NDArray[np.float32]


def check_family(folder: Path) -> None:
    """Refuse other models, which would convert without complaint and then write nonsense. Needs no weights."""
    config = _read(folder / CONFIG)
    splitters = (_read(folder / TOKENIZER).get("pre_tokenizer") or {}).get("pretokenizers", [])
    if (
        config.get("model_type") != "llama"
        or config.get("torch_dtype") != "bfloat16"
        or config.get("rope_scaling")
        or [splitter["type"] for splitter in splitters] != ["Digits", "ByteLevel"]
        or "chat_template" not in _read(folder / TOKENIZER_CONFIG)
    ):
        raise ClaiError(
            Kind.LOCAL_MODEL,
            "That repository has no GGUF file, and clai can convert only the SmolLM2 instruct models.",
            "Set local_model to a GGUF build of the model.",
        )


def to_gguf(folder: Path, target: Path, advance: Callable[[int], None]) -> None:
    """Convert the checkpoint in `folder`, telling `advance` how many more of its bytes are done."""
    config = _read(folder / CONFIG)
    writer = gguf.GGUFWriter(target, "llama")
    _add_shape(writer, config)
    _add_vocabulary(writer, folder, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, values in _tensors(folder / WEIGHTS):
        layer = name.removesuffix(".weight")
        if count := heads.get(layer.rpartition(".")[2]):
            values = _interleave(values, count)
        renamed = f"{names[layer]}.weight"
        if values.ndim == 1:
            writer.add_tensor(renamed, values)
        else:
            writer.add_tensor(renamed, gguf.quantize(values, _Q8_0), raw_dtype=_Q8_0)
        advance(2 * values.size)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _read(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_vocabulary(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = _read(folder / TOKENIZER)
    numbers = tokenizer["model"]["vocab"]
    tokens = sorted(numbers, key=numbers.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_read(folder / TOKENIZER_CONFIG)["chat_template"])


def _tensors(path: Path) -> Iterator[tuple[str, _Floats]]:
    """Read safetensors by hand, because numpy has no bfloat16: it is the upper half of a float32."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        header.pop("__metadata__", None)
        data = file.tell()
        for name, tensor in header.items():
            start, end = tensor["data_offsets"]
            file.seek(data + start)
            bits = np.frombuffer(file.read(end - start), "<u2").astype(np.uint32)
            bits <<= 16
            yield name, bits.view(np.float32).reshape(tensor["shape"])


def _interleave(values: _Floats, heads: int) -> _Floats:
    """The checkpoint rotates the two halves of each head together; llama.cpp rotates neighbouring rows."""
    return values.reshape(heads, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
