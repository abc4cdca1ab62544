"""Fits an adapter from labelled files."""

import argparse
import random
import sys
import tomllib
from pathlib import Path

import torch

from fit import adapter_file
from fit.calibrate import calibrate
from fit.engine import Engine
from fit.examples import Example, draw_examples
from fit.network import Network
from fit.rows import CALIBRATE, FIT, Json, Row, read_rows
from fit.synthetic import synthetic_sets
from fit.train import train

# Each set's rows, and the passes over them in each stage.
Sets = list[tuple[list[Row], list[float]]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev fit", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="your labelled JSON Lines files")
    parser.add_argument("--passes", type=float, default=2, help="passes over your files in each stage (2)")
    parser.add_argument("--data", type=Path, help="the folder of public sets that the recipe names")
    parser.add_argument("--recipe", type=Path, default=Path(__file__).with_name("recipe.toml"))
    parser.add_argument("--start", type=Path, help="an adapter to go on from, such as the built-in one")
    parser.add_argument("--calibrate-only", action="store_true", help="keep the weights of --start")
    parser.add_argument("--judge", help="the base model's id or folder (the default judge's)")
    parser.add_argument("--program", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--out", type=Path, required=True, help="the .safetensors file to write")
    arguments = parser.parse_args()
    if not arguments.files and not arguments.data:
        parser.error("give labelled files, --data, or both")
    if arguments.calibrate_only and not arguments.start:
        parser.error("--calibrate-only needs --start")
    if not arguments.out.resolve().parent.is_dir():
        parser.error(f"the folder of {arguments.out} does not exist")
    return arguments


def prepare_rounds(
    engine: Engine, sets: list[tuple[list[Row], float]], rng: random.Random
) -> tuple[Json, list[list[Example]]]:
    """Every set's last pass falls in the last round, and its earlier passes in earlier ones."""
    description: Json = {}
    rounds: list[list[Example]] = []
    for rows, passes in sets:
        prepared: list[tuple[Row, list[Json]]] = []
        for head in sorted({row.head for row in rows}):
            alike = [row for row in rows if row.head == head]
            description, inputs = engine.prepare(head, alike)
            prepared += zip(alike, inputs, strict=True)
        drawn = draw_examples(prepared, passes, rng)
        rounds += [[] for _ in range(len(drawn) - len(rounds))]
        for examples, current in zip(drawn, rounds, strict=False):
            current += examples
        flat = [example for examples in drawn for example in examples]
        tokens = sum(len(look["ids"]) for example in flat for look in example.looks)
        if rows:
            print(f"{rows[0].source}: {len(flat)} examples, {tokens} tokens", file=sys.stderr)
    if not any(rounds):
        raise SystemExit("no row fell in a fitting group: give more labelled rows, in more groups")
    return description, rounds[::-1]


def fit_weights(
    arguments: argparse.Namespace, recipe: Json, engine: Engine, sets: Sets
) -> tuple[dict[str, torch.Tensor], Json]:
    tensors, settings = adapter_file.load(arguments.start) if arguments.start else ({}, {"fitted_on": []})
    fitted = [[row for row in rows if row.split == FIT] for rows, _ in sets]
    stages = list(enumerate(recipe["stage"]))
    # An adapter that is already fitted needs only the last stage.
    for index, stage in stages[-1:] if arguments.start else stages:
        rng = random.Random(stage["seed"])
        torch.manual_seed(stage["seed"])
        drawn = [(rows, passes[index]) for rows, (_, passes) in zip(fitted, sets, strict=True)]
        drawn += [(rows, 1.0) for rows in synthetic_sets(stage["scripted"], fitted, rng)]
        description, rounds = prepare_rounds(engine, drawn, rng)
        network = Network(description, recipe["adapted_layers"], recipe["rank"])
        shape = {
            "format": description["format"],
            "base_sha256": description["files"]["model.safetensors"]["sha256"],
            "first_adapted_layer": network.first_adapted,
        }
        if tensors:
            if any(settings[key] != value for key, value in shape.items()):
                raise SystemExit(f"{arguments.start} was fitted for another model, format or recipe")
            network.restore(tensors)
        train(network, rounds, description["heads"], rng)
        ended = network.export()
        blend = stage.get("blend", 1.0)
        tensors = {
            name: torch.lerp(tensors.get(name, end).float(), end.float(), blend).half() for name, end in ended.items()
        }
        settings = shape | {
            "fitted_on": sorted({*settings["fitted_on"], *(rows[0].source for rows, _ in drawn if rows)})
        }
    return tensors, settings


def main() -> None:
    arguments = parse_arguments()
    recipe = tomllib.loads(arguments.recipe.read_text())
    engine = Engine(arguments.program, arguments.judge)
    files = {arguments.data / name: passes for name, passes in recipe["passes"].items()} if arguments.data else {}
    files |= dict.fromkeys(arguments.files, [arguments.passes] * len(recipe["stage"]))
    try:
        sets = [(list(read_rows(path)), passes) for path, passes in files.items()]
    except OSError as error:
        raise SystemExit(str(error)) from error
    if arguments.calibrate_only:
        tensors, settings = adapter_file.load(arguments.start)
    else:
        tensors, settings = fit_weights(arguments, recipe, engine, sets)
    earlier = adapter_file.load(arguments.start)[1] if arguments.start else adapter_file.UNCALIBRATED
    # The weights are on disk before calibration can fail.
    adapter_file.save(arguments.out, tensors, settings | adapter_file.UNCALIBRATED)
    held_out = [row for rows, _ in sets for row in rows if row.split == CALIBRATE]
    adapter_file.save(arguments.out, tensors, settings | calibrate(engine, arguments.out, held_out, earlier))
    print(f"wrote {arguments.out}", file=sys.stderr)


if __name__ == "__main__":
    main()
