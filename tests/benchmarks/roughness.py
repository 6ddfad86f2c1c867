"""Roughness against NIST's profiles, a peer's areal values, and rendered surfaces.

    python -m tests.benchmarks.roughness WORK [--seed N]

`METALFOCUS_DATA` must name the public data. Stacks are rendered and fused into WORK once.
"""

import argparse
import csv
import math
import os
import time
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import tifffile
from scipy.spatial import KDTree

import fusion_core
from app.jobs.importing import import_heights
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Field
from fusion_core.analysis.findings import Figure
from fusion_core.analysis.measurement import analyse
from fusion_core.analysis.roughness.amplitude import MaterialRatio
from fusion_core.model.calibration import Calibration
from tests.benchmarks import bare_metal, make_stack
from tests.benchmarks.surface import header, row

SCALE = Calibration(make_stack.PIXEL_UM, 1.0, bottom_up=False)
CUTOFFS_UM = ((8, 50), (8, 25), (0, 25), (25, 80), (0, 0))
LINES = ("20,120 460,120", "300,20 300,460", "30,400 450,60")
CONDITIONS = ("s_filter_um", "l_filter_um", "unmeasured_percent")


def findings_of(result, **settings):
    choices = Choices().with_settings("roughness", settings)
    return analyse("roughness", Field.of(result), choices).findings


def figures_of(result, **settings):
    figures = findings_of(result, **settings).figures
    return {figure.name: figure for figure in figures if figure.name not in CONDITIONS}


def listed(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def differences(figures, values):
    """In per cent of each listed value; of 1 where that is 0. Inf where only one has a value."""
    found = {}
    for name in figures.keys() & values.keys():
        ours, theirs = figures[name].value, float(values[name])
        if ours is None or math.isnan(theirs):
            found[name] = 0 if ours is None and math.isnan(theirs) else math.inf
        else:
            found[name] = 100 * (ours - theirs) / (abs(theirs) or 1)
    return found


def nist_differences(data):
    for values in listed(data / "profiles_nist" / "nist_values.csv"):
        result = import_heights(data / "profiles_nist" / f"{values['name']}_um.txt")
        result = result.recalibrated(Calibration(float(values["dx_um"])))
        figures = figures_of(result, form="none", s_filter_um=values["lambda_s_um"] or 0)
        yield values["name"], differences(figures, values)


def areal_differences(data):
    for values in listed(data / "topo_areal" / "surfalize_values.csv"):
        result = import_heights(data / "topo_areal" / f"{values['name']}.tif")
        figures = figures_of(result, s_filter_um=0, l_filter_um=listed_cutoff_um(values))
        yield f"{values['name']}, {values['operators']}", differences(figures, values)


def as_sampled_by_peer(data):
    """`turned_sur`, with the peer's choice among nearest points, and its material-ratio curve."""
    result = import_heights(data / "topo_areal" / "turned_sur.tif")
    height, gaps = result.height.copy(), np.isnan(result.height)
    measured, missing = (np.argwhere(each)[:, ::-1] for each in (~gaps, gaps))
    height[gaps] = height[~gaps][KDTree(measured, leafsize=16).query(missing)[1]]
    for values in listed(data / "topo_areal" / "surfalize_values.csv"):
        if values["name"] == "turned_sur":
            settings = {"s_filter_um": 0, "l_filter_um": listed_cutoff_um(values)}
            findings = findings_of(replace(result, height=height), **settings)
            figures = {figure.name: figure for figure in findings.figures}
            # Straight lines join its 10,000 quantiles, so the last one reaches the very peak.
            ratios = np.linspace(0, 1, 10_000)
            quantiles = np.quantile(findings.height, ratios)
            curve = MaterialRatio(
                np.float32(np.interp(np.linspace(0, 1, 10**6), ratios, quantiles))
            )
            sampled = {f"S{key}": each for key, each in curve.core().items()} | curve.volumes()
            figures |= {key: Figure(key, key, each) for key, each in sampled.items()}
            yield f"turned_sur as sampled, {values['operators']}", differences(figures, values)


def listed_cutoff_um(values):
    return values["operators"].partition("+L")[2].removesuffix("um") or 0


def print_differences(cases, allowed):
    header("File", f"Within {allowed} %", "Largest of those, %", "The others, %")
    for name, found in cases:
        near = [abs(each) for each in found.values() if abs(each) <= allowed]
        far = [f"{key} {each:+.1f}" for key, each in sorted(found.items()) if abs(each) > allowed]
        row(name, f"{len(near)} of {len(found)}", f"{max(near):.3f}", ", ".join(far))


def painted(rms_um, seed, size=480):
    def sculpt(reflectance, depth):
        rng = np.random.default_rng(seed)
        reflectance[:] = 0.3 * np.exp(0.3 * make_stack.field(rng, len(depth), 1.2))
        depth[:] = 10 + rms_um * make_stack.field(rng, len(depth), 10)

    return make_stack.render("fracture", size, 22, seed=seed, sculpt=sculpt)


def fused_scenes(work, data, seed):
    """Each scene's name, its result, and a result that holds its true heights."""
    scenes = bare_metal.scenes((data / "topo_areal" / "milled_wyko.tif", "1.634"))
    scenes |= {"painted": partial(painted, 0.5), "painted-flat": partial(painted, 0.001)}
    for name, render in scenes.items():
        stack, out = work / f"metal-{name}-{seed}", work / f"result-{name}-{seed}"
        if not (stack / "height.tif").exists():
            make_stack.write(stack, render(seed=seed))
        if not out.exists():
            frames = fusion_core.read_stack(stack / "frames")
            frames.calibration = SCALE
            fusion_core.write_result(fusion_core.fuse(frames), out)
        result = fusion_core.read_result(out)
        yield name, result, as_exact(result, tifffile.imread(stack / "height.tif"))


def as_exact(result, height):
    return replace(result, height=height, uncertainty=None, beyond=np.zeros_like(result.beyond))


def tally(result, truth, lines):
    counts = Counter()
    for s_um, l_um in CUTOFFS_UM:
        for line in lines:
            settings = {"s_filter_um": s_um, "l_filter_um": l_um, "line": line}
            true = figures_of(truth, **settings)
            for name, figure in figures_of(result, **settings).items():
                if true[name].value is not None:
                    counts["all"] += 1
                    if figure.value is not None:
                        counts["given"] += 1
                        error = abs(figure.value - true[name].value)
                        counts["within"] += error <= figure.uncertainty
    return counts


def coverage(counts):
    within = f"{counts['within'] / counts['given']:.0%}" if counts["given"] else ""
    return f"{counts['given'] / counts['all']:.0%}", within


def against_truth(figure, true):
    if figure.value is None:
        return f"refused ({true.value:.3f})"
    error = figure.value / true.value - 1
    return f"{figure.value:.3f} ± {figure.uncertainty:.3f} ({true.value:.3f}, {error:+.1%})"


def print_scenes(scenes):
    shares = "Areal: given", "within", "Lines: given", "within"
    header("Scene", "Sa at 8 and 50 µm (true)", "Sq (true)", *shares)
    areal, along = Counter(), Counter()
    for name, result, truth in scenes:
        ours, true = (figures_of(each, s_filter_um=8, l_filter_um=50) for each in (result, truth))
        counts = tally(result, truth, [""]), tally(result, truth, LINES)
        headline = (against_truth(ours[key], true[key]) for key in ("Sa", "Sq"))
        row(name, *headline, *coverage(counts[0]), *coverage(counts[1]))
        areal, along = areal + counts[0], along + counts[1]
    row("All", "", "", *coverage(areal), *coverage(along))


def print_times(title, result):
    """A smaller field is mirrored out to the station's size, gaps and all."""
    maps = {
        name: np.pad(values, (0, 1472 - len(values)), "reflect")
        for name, values in vars(result).items()
        if isinstance(values, np.ndarray)
    }
    field = replace(result, **maps)
    for settings in ({}, {"s_filter_um": 0, "form": "quartic"}):
        seconds = []
        for _ in range(3):
            start = time.process_time()
            figures_of(field, **settings)
            seconds.append(time.process_time() - start)
        print(f"1472 x 1472, {title}, {settings or 'defaults'}: {np.median(seconds):.2f} s of CPU")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    args, data = parser.parse_args(), Path(os.environ["METALFOCUS_DATA"])
    print_differences(nist_differences(data), 0.1)
    print_differences(areal_differences(data), 1)
    print_differences(as_sampled_by_peer(data), 1)
    scenes = list(fused_scenes(args.work, data, args.seed))
    print_scenes(scenes)
    milled = next(result for name, result, _ in scenes if name == "milled")
    print_times("fused", milled)
    print_times("without uncertainty, as if imported", as_exact(milled, milled.height))


if __name__ == "__main__":
    main()
