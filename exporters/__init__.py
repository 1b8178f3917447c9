"""From a trained network to an ONNX file or a Core ML package, with a parity check."""
