"""Drafting through each interface."""

import os
import re
import statistics
import subprocess
import sys
import time
from collections import deque
from contextlib import contextmanager

import baselines
import httpx
import numpy as np
import onnx
import onnxruntime
from inputs import folders, paths, test_studies, write_archive
from timing import BASELINES, command, compare, python, row, seconds

import foreread
from foreread.runtime.parallel import cores, in_order

ENCODER, SAMPLE, SOME = "bare encoder", 32, 20


def drafting(given):
    tests, model = test_studies(given.archive), foreread.load(given.model)
    compare(
        "`--help`",
        "`import numpy`",
        lambda: command("--help"),
        lambda: python("-c", "import numpy"),
        9,
    )
    peaks = []
    whole = seconds(lambda: peaks.append(command("draft", given.model, *folders(tests))))
    job = f"`draft`, {len(tests)} studies, {len(paths(tests)):,} images"
    row(
        job,
        f"{ENCODER}, whole process",
        whole,
        seconds(lambda: python(BASELINES, "encoder", *paths(tests))),
    )
    papers = baselines.papers_encoders()
    papers(paths(tests)[:2])
    each = seconds(lambda: papers(paths(tests)[:SAMPLE])) / SAMPLE
    row(job, f"ViT-B and ConvNeXt-B, scaled from {SAMPLE} images", whole, each * len(paths(tests)))
    encode, dicom = (
        baselines.encoder(),
        write_archive(tests[-SOME:], given.work / "dicom", dicom=True),
    )
    for kind, studies in (("JPEG", tests[-SOME:]), ("DICOM", dicom)):
        _local(given.model, model, encode, kind, studies)
    with _service(given) as api:
        for kind, studies in (("JPEG", tests[-2 * SOME : -SOME]), ("DICOM", dicom)):
            _served(api, model, encode, kind, studies)
    print(f"\nPeak memory of the whole `draft`: {peaks[0]:.2f} GB. {_share_of_peak(model)}\n")


def _local(folder, model, encode, kind, studies):
    first = studies[:1]
    compare(
        f"`draft`, 1 {kind} study, cold",
        f"{ENCODER}, whole process",
        lambda: command("draft", folder, *folders(first)),
        lambda: python(BASELINES, "encoder", *paths(first)),
        1,
    )
    for some, rounds in ((first, 5), (studies, 1)):
        compare(
            f"Python, loaded, {len(some)} {kind}",
            f"{ENCODER}, loaded",
            lambda some=some: list(model.draft_all(folders(some))),
            lambda some=some: encode(paths(some)),
            rounds,
        )


def _served(api, model, encode, kind, studies):
    """From the start of an upload to holding its draft. No image has been seen before."""

    def upload(some):
        files = [("files", (f"{p.parent.name}/{p.name}", p.read_bytes())) for p in paths(some)]
        for number in api.post("/studies", files=files).json()["studies"]:
            assert api.get(f"/studies/{number}?wait=60").json()["status"] == "drafted"

    def trunk(study):
        deque(in_order(model.trunk.read, [image.file for image in study.images]), 0)

    half = len(studies) // 2
    times = [
        (seconds(lambda s=s: upload([s])), seconds(lambda s=s: trunk(s))) for s in studies[:half]
    ]
    row(
        f"HTTP, warm, 1 {kind} study",
        "foreread's own trunk",
        *map(statistics.mean, zip(*times[1:], strict=True)),
    )
    rest = studies[half:]
    compare(
        f"HTTP, warm, {len(rest)} {kind}",
        f"{ENCODER}, loaded",
        lambda: upload(rest),
        lambda: encode(paths(rest)),
        1,
    )


@contextmanager
def _service(given):
    fresh = given.work / f"service-{time.time_ns()}"
    call = [
        sys.executable,
        "-m",
        "foreread",
        "serve",
        given.model,
        "--store",
        fresh / "store",
        "--port",
        "0",
    ]
    cache = os.environ | {"FOREREAD_CACHE": str(fresh / "cache")}
    with subprocess.Popen(call, stderr=subprocess.PIPE, text=True, env=cache) as process:
        try:
            url, invitation = next(
                filter(None, (re.search(r"(http\S+)#/setup/(\S+)", x) for x in process.stderr))
            ).groups()
            api = httpx.Client(base_url=f"{url}api", headers={"x-foreread": "1"}, timeout=120)
            user = dict.fromkeys(("name", "full_name", "organisation", "password"), "benchmarking")
            api.post("/setup", json={"invitation": invitation, "user": user}).raise_for_status()
            yield api
        finally:
            process.terminate()


def _share_of_peak(model):
    """The trunk's products, against one large 8-bit product on every core at once."""
    graph = onnx.shape_inference.infer_shapes(
        onnx.load_from_string(model.trunk.graph), data_prop=True
    ).graph
    shapes = {v.name: [d.dim_value for d in v.type.tensor_type.shape.dim] for v in graph.value_info}
    operations = sum(
        2 * np.prod(shapes[node.output[0]]) * shapes[node.input[0]][-1]
        for node in graph.node
        if node.op_type in ("MatMul", "MatMulInteger")
    )
    side, runs = 1024, 40 * cores()
    text = '<ir_version: 9, opset_import: ["" : 18]> g (uint8[N,N] a) => (int32[N,N] c) '
    text += "{ c = MatMulInteger(a, b) }"
    product = onnx.parser.parse_model(text)
    product.graph.initializer.append(
        onnx.numpy_helper.from_array(np.ones((side, side), np.int8), "b")
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(product.SerializeToString(), options)
    square, image = np.ones((side, side), np.uint8), np.ones((224, 224, 3), np.uint8)
    peak = (
        2
        * side**3
        * runs
        / seconds(
            lambda: deque(in_order(lambda _: session.run(None, {"a": square}), range(runs)), 0)
        )
    )
    rate = (
        operations
        * runs
        / seconds(lambda: deque(in_order(model.trunk.describe, [[image]] * runs), 0))
    )
    return f"The trunk: {rate / 1e9:.0f} GOP/s, {rate / peak:.0%} of a peak of {peak / 1e9:.0f}."
