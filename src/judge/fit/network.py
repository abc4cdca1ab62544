"""DeBERTa with low-rank updates to its top layers, shaped for training on a CPU."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from fit.rows import Json

PROJECTIONS = {
    "query": "attention.self.query_proj",
    "key": "attention.self.key_proj",
    "value": "attention.self.value_proj",
    "attended": "attention.output.dense",
    "up": "intermediate.dense",
    "down": "output.dense",
}
LORA_SCALE = 2.0
NLI_INPUTS = 5
LONGEST = 1024


@dataclass
class Batch:
    """Looks padded to one length. `claim` is true at the tokens that a head reads."""

    ids: Tensor
    marks: Tensor
    present: Tensor
    claim: Tensor
    features: Tensor
    heads: Tensor


@dataclass
class Output:
    logit: Tensor
    token_logits: Tensor
    contradiction: Tensor


class _MergedLinear(torch.autograd.Function):
    """Multiplies by the merged weight, but takes gradients only for its low-rank factors."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, merged: Tensor, bias: Tensor, down: Tensor, up: Tensor) -> Tensor:
        ctx.save_for_backward(x, merged, down.to(x.dtype), up.to(x.dtype))
        return functional.linear(x, merged, bias)

    @staticmethod
    def backward(ctx: Any, *outputs: Tensor) -> tuple[Tensor | None, ...]:
        x, merged, down, up = ctx.saved_tensors
        gradient = outputs[0]
        for_down = ((gradient @ up).T @ x).float() * LORA_SCALE
        for_up = (gradient.T @ (x @ down.T)).float() * LORA_SCALE
        return gradient @ merged, None, None, for_down, for_up


def _by_distance(scores: Tensor) -> Tensor:
    """From [.., n, 2n] indexed by distance to [.., n, n] indexed by position, without a gather."""
    n = scores.shape[-2]
    return scores.flatten(-2)[..., n - 1 : n - 1 + n * (2 * n - 1)].unflatten(-1, (n, 2 * n - 1))[..., :n]


class Network:
    def __init__(self, description: Json, adapted_layers: int, rank: int, exact: bool = False) -> None:
        files = description["files"]
        self.config = json.loads(Path(files["config.json"]["path"]).read_text())
        self.dtype = torch.bfloat16 if torch.ops.mkldnn._is_mkldnn_bf16_supported() and not exact else torch.float32
        stored = load_file(files["model.safetensors"]["path"])
        self.base = {name.removeprefix("deberta."): tensor.to(self.dtype) for name, tensor in stored.items()}
        self.layers = self.config["num_hidden_layers"]
        self.attention_heads = self.config["num_attention_heads"]
        self.first_adapted = max(self.layers - adapted_layers, 0)
        labels = {name.lower(): int(index) for index, name in self.config["id2label"].items()}
        self.label_order = [labels[name] for name in ("entailment", "neutral", "contradiction")]
        self.positions = [self._project_positions(layer) for layer in range(self.layers)]
        self.learnt = self._initial_parameters(description, rank)
        self.merged: dict[str, Tensor] = {}
        self.merge()

    def _initial_parameters(self, description: Json, rank: int) -> dict[str, Tensor]:
        width, heads = self.config["hidden_size"], len(description["heads"])
        # Each head starts from the NLI model's own opinion: "not entailed", or "contradicted".
        nli = torch.zeros(heads, NLI_INPUTS)
        nli[0, 0], nli[1, 0], nli[2, 1] = 0.35, 0.1, 0.25
        learnt = {
            "marks": torch.zeros(description["marks"], width),
            "token.weight": torch.zeros(width),
            "token.bias": torch.tensor([-2.0]),
            "head.nli": nli,
            "head.states": torch.zeros(heads, 2 * width),
            "head.features": torch.zeros(heads, description["features"]),
            "head.token": torch.zeros(heads),
            "head.bias": torch.zeros(heads),
        }
        for layer in range(self.first_adapted, self.layers):
            for stored in PROJECTIONS.values():
                name = f"encoder.layer.{layer}.{stored}"
                outputs, inputs = self.base[f"{name}.weight"].shape
                learnt[f"{name}.down"] = torch.randn(rank, inputs) / math.sqrt(3 * inputs)
                learnt[f"{name}.up"] = torch.zeros(outputs, rank)
        return {name: tensor.requires_grad_() for name, tensor in learnt.items()}

    def _norm(self, x: Tensor, name: str) -> Tensor:
        weight, bias = self.base[f"{name}.weight"], self.base[f"{name}.bias"]
        return functional.layer_norm(x, weight.shape, weight, bias, self.config["layer_norm_eps"])

    def _project_positions(self, layer: int) -> tuple[Tensor, Tensor]:
        """Keys and queries for each distance, from the base weights: the adapter leaves them alone."""
        buckets = self.config["position_buckets"]
        middle, distance = buckets // 2, torch.arange(-LONGEST, LONGEST + 1)
        ratio = (self.config["max_position_embeddings"] - 1) / middle
        far = torch.ceil(torch.log(distance.abs().clamp(min=1) / middle) / math.log(ratio) * (middle - 1)) + middle
        bucket = torch.where(distance.abs() <= middle, distance, (far * distance.sign()).long())
        table = self._norm(self.base["encoder.rel_embeddings.weight"], "encoder.LayerNorm")

        def project(kind: str) -> Tensor:
            name = f"encoder.layer.{layer}.{PROJECTIONS[kind]}"
            rows = functional.linear(table, self.base[f"{name}.weight"], self.base[f"{name}.bias"])
            rows = rows[(bucket + buckets).clamp(0, 2 * buckets - 1)]
            return rows.unflatten(-1, (self.attention_heads, -1)).transpose(0, 1)

        return project("key").flip(1).contiguous(), project("query").contiguous()

    @torch.no_grad()
    def merge(self) -> None:
        for name in (name.removesuffix(".up") for name in self.learnt if name.endswith(".up")):
            up, down = (self.learnt[f"{name}.{part}"].to(self.dtype) for part in ("up", "down"))
            self.merged[name] = torch.addmm(self.base[f"{name}.weight"], up, down, alpha=LORA_SCALE)

    def _linear(self, x: Tensor, layer: int, kind: str) -> Tensor:
        name = f"encoder.layer.{layer}.{PROJECTIONS[kind]}"
        bias = self.base[f"{name}.bias"]
        if name not in self.merged:
            return functional.linear(x, self.base[f"{name}.weight"], bias)
        factors = self.learnt[f"{name}.down"], self.learnt[f"{name}.up"]
        result: Tensor = _MergedLinear.apply(x, self.merged[name], bias, *factors)
        return result

    def _attend(self, x: Tensor, layer: int, hidden: Tensor) -> Tensor:
        looks, n = hidden.shape[1], hidden.shape[-1]
        query, key, value = (
            self._linear(x, layer, kind).unflatten(-1, (self.attention_heads, -1)).transpose(0, 1).contiguous()
            for kind in ("query", "key", "value")
        )
        scale = 1 / math.sqrt(3 * query.shape[-1])
        query = query * scale
        position_keys, position_queries = (
            table[:, LONGEST - n + 1 : LONGEST + n + 1] for table in self.positions[layer]
        )

        def per_look(tensor: Tensor) -> Tensor:
            return tensor.unflatten(1, (looks, n))

        scores = per_look(query) @ per_look(key).mT + hidden
        scores = scores + _by_distance(per_look(query @ position_keys.mT))
        scores = scores + _by_distance(per_look((key * scale) @ position_queries.mT)).mT
        return (scores.softmax(-1) @ per_look(value)).flatten(1, 2).transpose(0, 1).flatten(1)

    def _layer(self, x: Tensor, layer: int, hidden: Tensor, rows: Tensor | None) -> Tensor:
        attended = self._attend(x, layer, hidden)
        if rows is not None:
            x, attended = x[rows], attended[rows]
        prefix = f"encoder.layer.{layer}"
        x = self._norm(x + self._linear(attended, layer, "attended"), f"{prefix}.attention.output.LayerNorm")
        wide = functional.gelu(self._linear(x, layer, "up"))
        return self._norm(x + self._linear(wide, layer, "down"), f"{prefix}.output.LayerNorm")

    def _states(self, batch: Batch) -> Tensor:
        """Final states, filled in only at the first token and the claim's."""
        hidden = torch.where(batch.present, 0.0, -1e4).to(self.dtype)[None, :, None, :]
        read = batch.claim.clone()
        read[:, 0] = True
        rows = read.flatten().nonzero()[:, 0]
        x = self._norm(self.base["embeddings.word_embeddings.weight"][batch.ids.flatten()], "embeddings.LayerNorm")
        for layer in range(self.layers):
            if layer == self.first_adapted:
                x = x + functional.embedding(batch.marks.flatten(), self.learnt["marks"]).to(self.dtype)
            x = self._layer(x, layer, hidden, rows if layer == self.layers - 1 else None)
        return torch.zeros(read.numel(), x.shape[-1]).index_copy(0, rows, x.float()).unflatten(0, read.shape)

    def __call__(self, batch: Batch) -> Output:
        states = self._states(batch)
        first, claim = states[:, 0], batch.claim

        def dense(x: Tensor, name: str) -> Tensor:
            return functional.linear(x, self.base[f"{name}.weight"].float(), self.base[f"{name}.bias"].float())

        nli = dense(functional.gelu(dense(first, "pooler.dense")), "classifier")[:, self.label_order]
        entailed, neutral, contradicted = nli.unbind(-1)
        odds = [torch.logaddexp(neutral, contradicted) - entailed, contradicted - torch.logaddexp(entailed, neutral)]
        mean = (states * claim[..., None]).sum(1) / claim.sum(1, keepdim=True).clamp(min=1)
        token_logits = states @ self.learnt["token.weight"] + self.learnt["token.bias"]
        worst_token = token_logits.masked_fill(~claim, -20.0).amax(1)
        head = {name.removeprefix("head."): each[batch.heads] for name, each in self.learnt.items() if "head." in name}
        logit = (
            (head["nli"] * torch.cat([torch.stack(odds, -1), nli], -1)).sum(-1)
            + (head["states"] * torch.cat([first, mean], -1)).sum(-1)
            + (head["features"] * batch.features).sum(-1)
            + head["token"] * worst_token
            + head["bias"]
        )
        return Output(logit, token_logits, contradicted - neutral)

    def export(self) -> dict[str, Tensor]:
        """The learnt tensors as the library reads them: a weight's update is `up @ down`."""
        return {
            name: (tensor.detach() * (LORA_SCALE if name.endswith(".up") else 1)).half().contiguous()
            for name, tensor in self.learnt.items()
        }

    @torch.no_grad()
    def restore(self, exported: dict[str, Tensor]) -> None:
        for name, tensor in self.learnt.items():
            tensor.copy_(exported[name].float() / (LORA_SCALE if name.endswith(".up") else 1))
        self.merge()
