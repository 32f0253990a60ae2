"""The trunk for a GPU, which has no fast kernel for the processor's 8-bit products."""

import numpy as np
import onnx
from onnx import helper, numpy_helper


def in_floating_point(graph: bytes) -> bytes:
    """The same weights, with each quantise, multiply and rescale as one plain product."""
    model = onnx.load_from_string(graph)
    nodes, constants = list(model.graph.node), {c.name: c for c in model.graph.initializer}
    maker = {output: node for node in nodes for output in node.output}
    plain: dict[str, onnx.NodeProto] = {}
    for node in nodes:
        cast = maker.get(node.input[0]) if node.op_type == "Mul" else None
        product = maker.get(cast.input[0]) if cast and cast.op_type == "Cast" else None
        if product and product.op_type == "MatMulInteger" and product.input[1] in constants:
            levels, scale, zero = (
                numpy_helper.to_array(constants[name]).astype(np.float32)
                for name in (product.input[1], maker[node.input[1]].input[1], product.input[3])
            )
            name = f"{node.output[0]}.weights"
            constants[name] = numpy_helper.from_array((levels - zero) * scale, name)
            source = maker[product.input[0]].input[0]
            plain[node.output[0]] = helper.make_node("MatMul", [source, name], list(node.output))
    needed, kept = {output.name for output in model.graph.output}, []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            kept.append(plain.get(node.output[0], node))
            needed.update(kept[-1].input)
    used = [constant for name, constant in constants.items() if name in needed]
    rebuilt = helper.make_graph(kept[::-1], "trunk", model.graph.input, model.graph.output, used)
    model.graph.CopyFrom(rebuilt)
    return bytes(model.SerializeToString())
