"""Writing a TFLite flatbuffer operator by operator, which needs no converter tool chain."""

from dataclasses import dataclass
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

_TYPES = {
    "float32": schema.TensorType.FLOAT32,
    "int32": schema.TensorType.INT32,
    "int8": schema.TensorType.INT8,
}
_SCHEMA_VERSION = 3


@dataclass(frozen=True)
class Tensor:
    index: int
    shape: tuple[int, ...]


def options(kind: str, **fields: Any) -> Any:
    """An operator's options table, such as `options("Reducer", keepDims=True)`."""
    table = getattr(schema, f"{kind}OptionsT")()
    for name, value in fields.items():
        getattr(table, name)  # A misspelt field would otherwise be dropped without a word.
        setattr(table, name, value)
    return table


def activation(relu: bool) -> int:
    return schema.ActivationFunctionType.RELU if relu else schema.ActivationFunctionType.NONE


class TfliteGraph:
    """Shapes are those for one example input; the runtime works them out again on a resize."""

    def __init__(self) -> None:
        self._tensors: list[Any] = []
        self._operators: list[Any] = []
        self._operator_names: list[str] = []
        self._buffers = [schema.BufferT()]  # Buffer 0 stands for "no data".
        self._named: dict[str, Any] = {}

    def input(self, shape: tuple[int, ...], free_axis: int | None) -> Tensor:
        tensor = self._tensor(shape)
        signature = [-1 if axis == free_axis else size for axis, size in enumerate(shape)]
        self._tensors[tensor.index].shapeSignature = signature
        return tensor

    def constant(self, values: Any, dtype: str = "float32") -> Tensor:
        array = np.array(values, dtype, order="C")
        tensor = self._tensor(array.shape, dtype)
        self._tensors[tensor.index].buffer = len(self._buffers)
        buffer: Any = schema.BufferT()  # Declared with lists, but it takes arrays far faster.
        buffer.data = np.frombuffer(array.tobytes(), np.uint8)
        self._buffers.append(buffer)
        return tensor

    def quantised(self, steps: np.ndarray, scales: np.ndarray) -> Tensor:
        """int8 weights with a scale for each output channel (axis 0).

        Given these and a float input, the runtime quantises the input as it goes.
        """
        tensor = self.constant(steps, "int8")
        quantisation: Any = schema.QuantizationParametersT()
        quantisation.scale, quantisation.zeroPoint = scales, np.zeros(len(scales), np.int64)
        self._tensors[tensor.index].quantization = quantisation
        return tensor

    def apply(
        self, name: str, inputs: list[Tensor], shape: tuple[int, ...], table: Any = None
    ) -> Tensor:
        """Add the built-in operator `name`, whose one output has this `shape`."""
        if name not in self._operator_names:
            self._operator_names.append(name)
        output = self._tensor(shape)
        operator = schema.OperatorT()
        operator.opcodeIndex = self._operator_names.index(name)
        operator.inputs, operator.outputs = [tensor.index for tensor in inputs], [output.index]
        if table is not None:
            operator.builtinOptions = table
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, type(table).__name__[:-1])
        self._operators.append(operator)
        return output

    def set_aside(self, signature: str, source: Tensor, result: Tensor) -> None:
        """Make the operators so far a graph of their own, which is run by this name."""
        self._named[signature] = self._close(source, result)

    def serialise(self, source: Tensor, result: Tensor) -> bytes:
        model = schema.ModelT()
        model.version, model.buffers = _SCHEMA_VERSION, self._buffers
        model.subgraphs = [self._close(source, result), *self._named.values()]
        model.signatureDefs = [
            _signature(name, index, subgraph)
            for index, (name, subgraph) in enumerate(self._named.items(), 1)
        ]
        model.operatorCodes = [_operator_code(name) for name in self._operator_names]
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

    def _close(self, source: Tensor, result: Tensor) -> Any:
        subgraph = schema.SubGraphT()
        subgraph.tensors, subgraph.operators = self._tensors, self._operators
        subgraph.inputs, subgraph.outputs = [source.index], [result.index]
        self._tensors, self._operators = [], []
        return subgraph

    def _tensor(self, shape: tuple[int, ...], dtype: str = "float32") -> Tensor:
        tensor = schema.TensorT()
        tensor.shape, tensor.type = list(shape), _TYPES[dtype]
        self._tensors.append(tensor)
        return Tensor(len(self._tensors) - 1, shape)


def _signature(name: str, index: int, subgraph: Any) -> Any:
    def ends(label: str, tensors: list[int]) -> list[Any]:
        end = schema.TensorMapT()
        end.name, (end.tensorIndex,) = label, tensors
        return [end]

    signature = schema.SignatureDefT()
    signature.signatureKey, signature.subgraphIndex = name, index
    signature.inputs = ends("source", subgraph.inputs)
    signature.outputs = ends("result", subgraph.outputs)
    return signature


def _operator_code(name: str) -> Any:
    code = schema.OperatorCodeT()
    code.builtinCode = getattr(schema.BuiltinOperator, name)
    code.deprecatedBuiltinCode = min(
        code.builtinCode, schema.BuiltinOperator.PLACEHOLDER_FOR_GREATER_OP_CODES
    )
    return code
