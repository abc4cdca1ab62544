"""The optimiser's loop."""

import os
import random
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from fit.examples import Example
from fit.network import Batch, Network

BATCH_TOKENS = 640
BATCHES_PER_STEP = 4
EXAMPLES_PER_STEP = 16
TOKEN_LOSS = 0.6
CONTRADICTION_LOSS = 0.15
LEARNING_RATES = {"marks": 4e-3, "head.states": 3e-4, "token.weight": 1e-3, "head.nli": 1e-3, "head.token": 2e-3}
SMALL_TENSOR_RATE = 1e-2
LORA_RATE = 5e-4


def _into_batches(examples: list[Example], rng: random.Random) -> list[list[Example]]:
    """Examples of like length go together, so that little is padding."""
    batches: list[list[Example]] = [[]]
    rng.shuffle(examples)
    for example in sorted(examples, key=lambda each: (each.length + 7) // 8):
        looks = sum(len(each.looks) for each in [*batches[-1], example])
        if batches[-1] and (looks * example.length > BATCH_TOKENS * 1.25 or looks > 10):
            batches.append([])
        batches[-1].append(example)
    rng.shuffle(batches)
    return batches


def to_batch(examples: Sequence[Example], heads: Sequence[str]) -> Batch:
    looks = [look for example in examples for look in example.looks]
    length = (max(len(look["ids"]) for look in looks) + 7) // 8 * 8
    positions = torch.arange(length)
    ends = torch.tensor([[len(look["ids"])] for look in looks])

    def padded(name: str) -> Tensor:
        return torch.tensor([look[name] + [0] * (length - len(look[name])) for look in looks])

    return Batch(
        ids=padded("ids"),
        marks=padded("marks"),
        present=positions < ends,
        claim=(positions >= torch.tensor([[look["read_from"]] for look in looks])) & (positions < ends - 1),
        features=torch.tensor([look["features"] for look in looks]),
        heads=torch.tensor([heads.index(example.head) for example in examples for _ in example.looks]),
    )


def _gradients(network: Network, examples: Sequence[Example], heads: Sequence[str]) -> tuple[list[Tensor], list[float]]:
    """The gradients of a batch, and each example's loss before it was learnt from."""
    batch = to_batch(examples, heads)
    output = network(batch)
    total, losses, first = torch.zeros(()), [], 0
    for example in examples:
        worst = first + int(output.logit[first : first + len(example.looks)].argmax())
        first += len(example.looks)
        loss = cross_entropy(output.logit[worst], torch.tensor(float(example.bad)))
        losses.append(loss.item())
        if example.bad_tokens:
            wanted = torch.tensor(example.bad_tokens, dtype=torch.float32)
            loss = loss + TOKEN_LOSS * cross_entropy(output.token_logits[worst][batch.claim[worst]], wanted)
        if example.bad and example.contradicted is not None:
            wanted = torch.tensor(float(example.contradicted))
            loss = loss + CONTRADICTION_LOSS * cross_entropy(output.contradiction[worst], wanted)
        total = total + example.weight * loss / EXAMPLES_PER_STEP
    return list(torch.autograd.grad(total, list(network.learnt.values()))), losses


def _rate(name: str) -> float:
    return LEARNING_RATES.get(name, LORA_RATE if name.endswith((".up", ".down")) else SMALL_TENSOR_RATE)


def train(network: Network, rounds: list[list[Example]], heads: Sequence[str], rng: random.Random) -> None:
    batches = [batch for examples in rounds if examples for batch in _into_batches(examples, rng)]
    steps = [batches[start : start + BATCHES_PER_STEP] for start in range(0, len(batches), BATCHES_PER_STEP)]
    groups = [{"params": [tensor], "lr": _rate(name)} for name, tensor in network.learnt.items()]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    warm_up = max(len(steps) // 25, 1)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / warm_up, 1.0, 1.4 * (1 - step / len(steps)))
    )
    recent: dict[str, list[float]] = defaultdict(list)
    started = time.monotonic()
    # One batch to a core beats all cores on one batch, and summing in order keeps runs alike.
    torch.set_num_threads(1)
    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), BATCHES_PER_STEP)) as pool:
        for number, step in enumerate(steps, 1):
            step.sort(key=lambda batch: -sum(each.length * len(each.looks) for each in batch))
            results = list(pool.map(lambda batch: _gradients(network, batch, heads), step))
            for index, tensor in enumerate(network.learnt.values()):
                tensor.grad = torch.stack([gradients[index] for gradients, _ in results]).sum(0)
            torch.nn.utils.clip_grad_norm_(network.learnt.values(), 3.0)
            optimiser.step()
            schedule.step()
            network.merge()
            for batch, (_, losses) in zip(step, results, strict=True):
                for example, loss in zip(batch, losses, strict=True):
                    recent[example.source].append(loss)
            if number in (10, len(steps)) or number % 100 == 0:
                minutes = (time.monotonic() - started) / 60
                losses_by_set = ", ".join(
                    f"{name} {sum(each) / len(each):.2f}" for name, each in sorted(recent.items())
                )
                print(f"step {number}/{len(steps)}, {minutes:.1f} min; loss: {losses_by_set}", file=sys.stderr)
                recent.clear()
