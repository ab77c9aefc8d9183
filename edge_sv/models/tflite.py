"""Running a TFLite model. The only module that imports a runtime."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from edge_sv.errors import EdgeSvError
from edge_sv.models.tiling import HEAD_SIGNATURE, run_in_tiles


class TfliteModel:
    """A model with one float32 input and one float32 output, run on the calling thread.

    If it has the signature `HEAD_SIGNATURE`, the input goes through that first. The runtime reads
    `flatbuffer` in place. An instance serves one thread at a time.
    """

    def __init__(self, flatbuffer: bytes) -> None:
        if flatbuffer[4:8] != b"TFL3":
            raise EdgeSvError("the speaker network is not a TFLite model")
        with _explained("load"):
            self._interpreter = _interpreter(flatbuffer)
            with _without_stderr():  # The runtime announces its delegate there.
                self._interpreter.allocate_tensors()
        inputs = self._interpreter.get_input_details()
        outputs = self._interpreter.get_output_details()
        types = [[np.dtype(end["dtype"]).name for end in ends] for ends in (inputs, outputs)]
        if types != [["float32"], ["float32"]]:
            raise EdgeSvError(
                "the speaker network must have one float32 input and one float32 output, "
                f"but takes {types[0]} and gives {types[1]}"
            )
        self._input, self._output = inputs[0]["index"], outputs[0]["index"]
        self._shape = tuple(inputs[0]["shape"].tolist())
        self._has_head = HEAD_SIGNATURE in self._interpreter.get_signature_list()
        if self._has_head:
            inputs = [*self._head().get_input_details().values()]
        self.input_shape: tuple[int, ...] = tuple(inputs[0]["shape_signature"].tolist())
        """-1 marks an axis of any length."""

    def run(self, values: np.ndarray) -> np.ndarray:
        values = np.ascontiguousarray(values, np.float32)
        with _explained("run"):
            if self._has_head:
                values = run_in_tiles(lambda tile: self._head()(source=tile)["result"], values)
            if values.shape != self._shape:
                self._shape = ()  # Unknown, should the resize fail.
                self._interpreter.resize_tensor_input(self._input, values.shape)
                self._interpreter.allocate_tensors()
                self._shape = values.shape
            self._interpreter.set_tensor(self._input, values)
            self._interpreter.invoke()
            return self._interpreter.get_tensor(self._output)

    def _head(self) -> Any:
        """Never kept: the interpreter refuses to resize while a runner exists."""
        return self._interpreter.get_signature_runner(HEAD_SIGNATURE)


def _interpreter(flatbuffer: bytes) -> Any:
    try:
        runtime = import_module("ai_edge_litert.interpreter")
        kernels = runtime.OpResolverType.AUTO
    except ModuleNotFoundError:  # It has no wheels for 32-bit Arm.
        runtime = import_module("tflite_runtime.interpreter")
        # This one's XNNPACK cannot run int8 weights on float input, and only doubles the memory.
        kernels = runtime.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    return runtime.Interpreter(
        model_content=flatbuffer, num_threads=1, experimental_op_resolver_type=kernels
    )


@contextmanager
def _explained(verb: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, RuntimeError) as error:
        cause = " ".join(str(error).split())
        raise EdgeSvError(f"the speaker network does not {verb}: {cause}") from error


@contextmanager
def _without_stderr() -> Iterator[None]:
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
