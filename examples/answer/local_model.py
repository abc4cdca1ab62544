"""Serves SmolLM2-135M-Instruct with llama.cpp's `llama-server`, as a real OpenAI-compatible endpoint.

The model is far too small to reason: it proves the protocol, not the method.
"""

import json
import os
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import torch
from huggingface_hub import constants, hf_hub_download
from safetensors.torch import load_file

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def read_json(name: str) -> dict:
    return json.loads(Path(hf_hub_download(MODEL, name)).read_text())


def describe(writer: gguf.GGUFWriter, config: dict) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    tokenizer = read_json("tokenizer.json")
    vocabulary, special = tokenizer["model"]["vocab"], {token["content"] for token in tokenizer["added_tokens"]}
    pieces = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(pieces)
    writer.add_token_types([gguf.TokenType.CONTROL if piece in special else gguf.TokenType.NORMAL for piece in pieces])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(read_json("tokenizer_config.json")["chat_template"])


def convert(path: Path) -> None:
    config = read_json("config.json")
    writer = gguf.GGUFWriter(path, "llama")
    describe(writer, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, stored in load_file(hf_hub_download(MODEL, "model.safetensors")).items():
        tensor = stored.to(torch.float32)
        if name.endswith(("q_proj.weight", "k_proj.weight")):  # llama.cpp rotates neighbours, not halves.
            half = config["hidden_size"] // config["num_attention_heads"] // 2
            tensor = tensor.reshape(-1, 2, half, tensor.shape[1]).transpose(1, 2).reshape(tensor.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(tensor.numpy(), kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def local_model() -> Iterator[str]:
    """Gives the server's URL."""
    path = Path(constants.HF_HOME) / "SmolLM2-135M-Instruct.gguf"
    if not path.exists():
        convert(path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    threads = str(max(1, len(os.sched_getaffinity(0)) // 2))  # Its threads spin, and Evigate needs cores too.
    command = [
        "llama-server",
        "-m",
        path,
        "--alias",
        MODEL,
        "--port",
        str(port),
        "-c",
        "16384",
        "-np",
        "2",
        "-t",
        threads,
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.1)
            else:
                raise RuntimeError("llama-server did not start")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()
