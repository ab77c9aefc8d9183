"""CAM++ (Wang et al., 2023) as a TFLite graph: batch norms folded, int8 weights, any length.

The two-dimensional head is a graph of its own, for `models.tiling` to run on a few frames at once.
No operator reads a shape, so a new length only resizes tensors and the packed weights stay.
Matrices are 1 x 1 convolutions: tflite-runtime 2.14 ignores per-row scales in FULLY_CONNECTED.
"""

import numpy as np

from edge_sv.models.tiling import HEAD_SIGNATURE, TILE_FRAMES
from edge_sv.speaker.embedding import WINDOW_FRAMES
from edge_sv.trainer.network.checkpoint import Weights
from edge_sv.trainer.network.graph import Tensor
from edge_sv.trainer.network.layers import Layers
from edge_sv.trainer.network.quantisation import rectified_mean

BINS = 80
_SEGMENT_STEPS = 100  # After the network halves the frame rate: 2 s.
_SEGMENTS = 5
LONGEST_FRAMES = 2 * _SEGMENT_STEPS * _SEGMENTS
_BLOCKS = ((12, 1), (24, 2), (16, 2))  # Layers and dilation.


def convert(weights: Weights) -> bytes:
    """A model from (1, frames, 80) log mel energies, mean removed, to a (1, 192) embedding."""
    return _Converter(weights).build()


class _Converter(Layers):
    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self._weights = weights

    def build(self) -> bytes:
        features = self.input((1, TILE_FRAMES, BINS), free_axis=1)
        maps = self._head(self.reshape(features, (1, -1, BINS, 1)))
        bands, channels = maps.shape[2:]
        self.set_aside(HEAD_SIGNATURE, features, self.reshape(maps, (1, -1, bands * channels)))
        # Memory is laid out for the door's longest window at once, and so never has to be moved.
        frames = self.input((1, WINDOW_FRAMES, bands * channels), free_axis=1)
        return self.serialise(frames, self._body(frames, bands))

    def _body(self, frames: Tensor, bands: int) -> Tensor:
        """(1, frames, 320) from the head -> (1, 192)."""
        kernel, bias = self._fold("xvector.tdnn.linear", "xvector.tdnn.nonlinear.batchnorm")
        # The original flattens channel by channel, and the head band by band.
        kernel = kernel.reshape(len(kernel), -1, bands, kernel.shape[2]).transpose(0, 3, 2, 1)
        kernel = kernel.reshape(len(kernel), 1, -1, frames.shape[2])
        x = self.reshape(frames, (1, 1, -1, frames.shape[2]))
        x = self.conv(x, kernel, bias, stride=(1, 2), padding=(0, 2), relu=True)
        ones = self.conv(x, np.zeros((1, 1, 1, x.shape[3])), np.ones(1), int8=False)
        steps = self.over_time("SUM", ones)
        pool, spread = self._segment_matrices(ones, steps)
        for block, (layers, dilation) in enumerate(_BLOCKS, 1):
            for number in range(1, layers + 1):
                name = f"xvector.block{block}.tdnnd{number}"
                x = self.join(x, self._masked_layer(name, x, dilation, pool, spread))
            name, last = f"xvector.transit{block}", block == len(_BLOCKS)
            after = "xvector.out_nonlinear.batchnorm" if last else None
            x = self._projection(x, f"{name}.nonlinear.batchnorm", f"{name}.linear", after)
        final = self._conv1d("xvector.dense.linear", "xvector.dense.nonlinear.batchnorm")
        embedding = self.conv(self._statistics(x, steps), *final, int8=False)
        return self.reshape(embedding, (1, embedding.shape[3]))

    def _head(self, x: Tensor) -> Tensor:
        """The two-dimensional layers: (1, frames, 80, 1) -> (1, frames, 10, 32)."""
        x = self._conv2d(x, "head.conv1", "head.bn1", relu=True)
        for name in ("head.layer1.0", "head.layer1.1", "head.layer2.0", "head.layer2.1"):
            stride = 2 if name.endswith("0") else 1
            y = self._conv2d(x, f"{name}.conv1", f"{name}.bn1", stride, relu=True)
            y = self._conv2d(y, f"{name}.conv2", f"{name}.bn2")
            if stride > 1:
                x = self._conv2d(x, f"{name}.shortcut.0", f"{name}.shortcut.1", stride)
            x = self.pairwise("Add", x, y, relu=True)
        return self._conv2d(x, "head.conv2", "head.bn2", 2, relu=True)

    def _conv2d(
        self, x: Tensor, name: str, norm: str, stride: int = 1, relu: bool = False
    ) -> Tensor:
        kernel, bias = self._fold(name, norm)
        margin = kernel.shape[2] // 2
        return self.conv(
            x,
            kernel.transpose(0, 3, 2, 1),
            bias,
            stride=(1, stride),
            padding=(margin, margin),
            relu=relu,
            int8=kernel[0].size > 32,  # Small kernels gain no speed from it.
        )

    def _segment_matrices(self, ones: Tensor, steps: Tensor) -> tuple[Tensor, Tensor]:
        """Two matrices that stand in for pooling by segment, which TFLite cannot resize.

        `pool` (segments, steps) gives each segment's mean plus the overall mean, and `spread`
        (steps, segments) hands each step its segment's value.
        """
        centres = (np.arange(_SEGMENTS) + 0.5) * _SEGMENT_STEPS + 0.5
        offsets = self.pairwise("Sub", self.running_sum(ones), self.constant(centres))
        reach = self.constant([_SEGMENT_STEPS / 2 + 0.5])
        inside = self.pairwise("Sub", reach, self.each("ABS", offsets), relu=True)
        spread = self.each("RELU_N1_TO_1", inside)
        sizes = self.pairwise("Add", self.over_time("SUM", spread), 1e-9)
        pool = self.pairwise(
            "Add", self.pairwise("Div", spread, sizes), self.pairwise("Div", ones, steps)
        )
        return self.transpose(pool, (0, 1, 3, 2)), spread

    def _masked_layer(
        self, name: str, x: Tensor, dilation: int, pool: Tensor, spread: Tensor
    ) -> Tensor:
        before, after = (f"{name}.nonlinear{number}.batchnorm" for number in (1, 2))
        x = self._projection(x, before, f"{name}.linear1", after)
        kernel, bias = self._conv1d(f"{name}.cam_layer.linear_local")
        local = self.conv(x, kernel, bias, padding=(0, dilation), dilation=dilation)
        # The mask is constant within a segment, so it is worked out once for each.
        context = self.product(pool, x)
        hidden = self.conv(context, *self._conv1d(f"{name}.cam_layer.linear1"), relu=True)
        mask = self.each("LOGISTIC", self.conv(hidden, *self._conv1d(f"{name}.cam_layer.linear2")))
        return self.pairwise("Mul", local, self.product(spread, mask))

    def _projection(self, x: Tensor, before: str, name: str, after: str | None) -> Tensor:
        """Batch norm, ReLU and a matrix, then a second batch norm and ReLU if one is named."""
        scale, shift = self._norm(before)
        kernel, bias = self._conv1d(name, after)
        # A batch norm's own parameters tell how its output is spread.
        spread = np.abs(scale) * np.sqrt(self._weights[f"{before}.running_var"])
        mean = rectified_mean(self._weights[f"{before}.bias"], spread)
        x = self.scaled_relu(x, scale, shift)
        return self.conv(x, kernel, bias, relu=after is not None, mean_input=mean)

    def _statistics(self, x: Tensor, steps: Tensor) -> Tensor:
        """Each channel's mean and unbiased standard deviation over time."""
        mean = self.pairwise("Div", self.over_time("SUM", x), steps)
        squares = self.over_time("SUM", self.each("SQUARE", self.pairwise("Sub", x, mean)))
        variance = self.pairwise("Div", squares, self.pairwise("Sub", steps, 1.0))
        return self.join(mean, self.each("SQRT", variance))

    def _norm(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """A batch norm as a scale and a shift."""
        gain, offset = self._weights.get(f"{name}.weight", 1), self._weights.get(f"{name}.bias", 0)
        scale = gain / np.sqrt(self._weights[f"{name}.running_var"] + 1e-5)
        return scale, offset - scale * self._weights[f"{name}.running_mean"]

    def _fold(self, name: str, norm: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        """A convolution's kernel and bias, with the batch norm that follows it folded in."""
        kernel = self._weights[f"{name}.weight"]
        bias = self._weights.get(f"{name}.bias", np.zeros(len(kernel)))
        if norm is None:
            return kernel, bias
        scale, shift = self._norm(norm)
        return (kernel.T * scale).T, bias * scale + shift

    def _conv1d(self, name: str, norm: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        kernel, bias = self._fold(name, norm)
        return kernel.transpose(0, 2, 1)[:, None], bias
