"""Evaluates a saved ML Program operation by operation, since only macOS can run one.

Each rule is written from the operation's definition in coremltools, not from the converter.
"""

import coremltools as ct
import numpy as np
import torch
from coremltools.converters.mil.frontend.milproto.load import load
from coremltools.converters.mil.mil import types
from torch.nn import functional


def _padded(x, pad_type, pad, value=0.0):
    assert pad_type in ("custom", "valid")
    return x if pad_type == "valid" else functional.pad(x, [*pad[2:], *pad[:2]], value=value)


def _conv(x, weight, strides, pad_type, pad, dilations, groups, bias=None):
    return functional.conv2d(_padded(x, pad_type, pad), weight, bias, strides, 0, dilations, groups)


def _slice(x, begin, end, stride=None, begin_mask=None, end_mask=None, squeeze_mask=None):
    index = []
    for axis in range(x.ndim):
        start = 0 if begin_mask and begin_mask[axis] else begin[axis]
        stop = None if end_mask and end_mask[axis] else end[axis]
        step = stride[axis] if stride else None
        if squeeze_mask and squeeze_mask[axis]:
            index.append(start)
        else:
            index.append(slice(start, stop, step))
    return x[tuple(index)]


def _matmul(x, y, transpose_x, transpose_y):
    left = x.mT if transpose_x else x
    right = y.mT if transpose_y else y
    return left @ right


def _upsample(x, scale_factor_height, scale_factor_width):
    taller = x.repeat_interleave(int(scale_factor_height), -2)
    return taller.repeat_interleave(int(scale_factor_width), -1)


def _resample(x, coordinates, sampling_mode, padding_mode, padding_value, **grid):
    assert (padding_mode, padding_value) == ("constant", 0)
    assert grid["coordinates_mode"] == "normalized_minus_one_to_one"
    return functional.grid_sample(x, coordinates, sampling_mode, "zeros", grid["align_corners"])


def _expand_dims(x, axes):
    return x.reshape(np.expand_dims(np.empty(x.shape, bool), tuple(axes)).shape)


def _dequantize(quantized_data, zero_point, scale, axis):
    data = torch.as_tensor(quantized_data).float()
    shape = [-1 if i == axis else 1 for i in range(data.ndim)]
    return (data - torch.as_tensor(zero_point).reshape(shape)) * scale.reshape(shape)


def _reduce(function):
    return lambda x, axes, keep_dims: function(x, axes, keep_dims)


_RULES = {
    "abs": lambda x: x.abs(),
    "add": lambda x, y: x + y,
    "avg_pool": lambda x, kernel_sizes, strides, pad_type, pad, **_: functional.avg_pool2d(
        _padded(x, pad_type, pad), kernel_sizes, strides
    ),
    "batch_norm": lambda x, mean, variance, gamma, beta, epsilon: functional.batch_norm(
        x, mean, variance, gamma, beta, eps=float(epsilon)
    ),
    "cast": lambda x, dtype: x,
    "clip": lambda x, alpha, beta: x.clamp(alpha, beta),
    "concat": lambda values, axis, interleave: None if interleave else torch.cat(values, axis),
    "constexpr_affine_dequantize": _dequantize,
    "conv": _conv,
    "expand_dims": _expand_dims,
    "gelu": lambda x, mode: functional.gelu(x, approximate={"EXACT": "none"}[mode]),
    "identity": lambda x: x,
    "layer_norm": lambda x, axes, gamma, beta, epsilon: functional.layer_norm(
        x, [x.shape[a] for a in axes], gamma, beta, float(epsilon)
    ),
    "linear": lambda x, weight, bias: functional.linear(x, weight, bias),
    "matmul": _matmul,
    "max_pool": lambda x, kernel_sizes, strides, pad_type, pad, ceil_mode: functional.max_pool2d(
        _padded(x, pad_type, pad, -np.inf), kernel_sizes, strides, ceil_mode=ceil_mode
    ),
    "maximum": lambda x, y: torch.maximum(x, y),
    "mul": lambda x, y: x * y,
    "real_div": lambda x, y: x / y,
    "reduce_max": _reduce(torch.amax),
    "reduce_mean": _reduce(torch.mean),
    "reduce_min": _reduce(torch.amin),
    "reduce_sum": _reduce(torch.sum),
    "relu": lambda x: x.relu(),
    "resample": _resample,
    "reshape": lambda x, shape: x.reshape(shape),
    "sigmoid": lambda x: x.sigmoid(),
    "slice_by_index": _slice,
    "softmax": lambda x, axis: x.softmax(axis),
    "split": lambda x, axis, split_sizes=None, num_splits=None: x.split(
        split_sizes or x.shape[axis] // num_splits, axis
    ),
    "sqrt": lambda x: x.sqrt(),
    "squeeze": lambda x, axes: x.squeeze(axes),
    "stack": lambda values, axis: torch.stack(values, axis),
    "sub": lambda x, y: x - y,
    "tanh": lambda x: x.tanh(),
    "tile": lambda x, reps: x.tile(reps),
    "transpose": lambda x, perm: x.permute(perm),
    "upsample_nearest_neighbor": _upsample,
}


def _constant(value):
    array = np.array(value)
    return torch.from_numpy(array).float() if array.dtype.kind == "f" else array.tolist()


class Package:
    def __init__(self, path):
        model = ct.models.MLModel(str(path), skip_model_load=True)
        self.spec = model.get_spec()
        self.metadata = dict(model.user_defined_metadata)
        program = load(self.spec, self.spec.specificationVersion, model.weights_dir)
        self.function = program.functions["main"]

    def half_precision_operations(self):
        return [op for op in self.function.operations if op.outputs[0].dtype == types.fp16]

    def predict(self, **inputs):
        values = {name: torch.from_numpy(array) for name, array in inputs.items()}

        def value_of(given):
            if isinstance(given, list | tuple):
                return [value_of(item) for item in given]
            return values[given.name] if given.name in values else _constant(given.val)

        for op in self.function.operations:
            if op.op_type == "const":
                continue
            arguments = {name: value_of(given) for name, given in op.inputs.items()}
            results = _RULES[op.op_type](**arguments)
            if not isinstance(results, tuple):
                results = (results,)
            for output, result in zip(op.outputs, results, strict=True):
                assert tuple(result.shape) == tuple(output.shape), op.name
                is_half = output.dtype == types.fp16
                values[output.name] = result.half().float() if is_half else result
        return {output.name: values[output.name].numpy() for output in self.function.outputs}
