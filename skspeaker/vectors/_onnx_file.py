"""An ONNX file, with any weights that it keeps in other files, as one string of bytes."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

from skspeaker._runtime.extras import import_extra

if TYPE_CHECKING:
    from google.protobuf.message import Message
    from onnx import ModelProto, TensorProto

_FILE_KEY = b"location"  # a model that lacks this word names no file, and need not be parsed


def unusable(error: Exception) -> ValueError:
    return ValueError(f"The encoder is not a usable ONNX model ({error}). Export or download it again.")


def parse(content: bytes) -> ModelProto:
    onnx = import_extra("onnx", "neural", "An ONNX encoder")
    try:
        return onnx.load_model_from_string(content)
    except Exception as error:  # protobuf's errors derive from Exception directly
        raise unusable(error) from error


def _external_tensors(message: Message) -> Iterator[TensorProto]:
    """Tensors whose values are in another file. onnx's own walk misses sparse ones, which onnxruntime would read."""
    if message.DESCRIPTOR.name == "TensorProto":
        if message.data_location == message.EXTERNAL:
            yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for part in value if field.is_repeated else [value]:
                yield from _external_tensors(part)


def check_whole(content: bytes) -> None:
    """Require that a model holds its weights: onnxruntime would look for the rest in the working folder."""
    if _FILE_KEY in content and any(_external_tensors(parse(content))):
        raise ValueError("The encoder's weights were in another file, and are not in this model. Fit it again.")


def _outside(file: Path, location: str) -> ValueError:
    return ValueError(f"{file} keeps weights in {location!r}, outside its folder. Export it with them beside it.")


def _beside(file: Path, location: str) -> Path:
    weights = (file.parent / location).resolve()
    # In a download cache, the model and its weights are both links into one other folder.
    if not (weights.is_relative_to(file.parent.resolve()) or weights.parent == file.resolve().parent):
        raise _outside(file, location)
    if not weights.is_file():
        raise FileNotFoundError(f"{file} keeps weights in {location!r}, which is missing. Put that file beside it.")
    return weights


def read_whole(file: Path, locate: Callable[[str], Path] | None = None) -> bytes:
    """The model with its weights inside. `locate` finds a file of weights by its name in the model's folder."""
    content = file.read_bytes()
    if _FILE_KEY not in content:
        return content
    model = parse(content)
    tensors = list(_external_tensors(model))
    if not tensors:
        return content
    helper = import_extra("onnx.external_data_helper", "neural", "An ONNX encoder")
    for tensor in tensors:
        entries = {entry.key: entry for entry in tensor.external_data}
        location = entries["location"].value if "location" in entries else ""
        path = PureWindowsPath(location)  # it knows both kinds of separator and root
        if path.anchor or ".." in path.parts:
            raise _outside(file, location)
        weights = (locate or partial(_beside, file))(location).resolve()
        try:
            entries["location"].value = weights.name
            helper.load_external_data_for_tensor(tensor, str(weights.parent))
        except Exception as error:  # onnx's ValidationError derives from Exception directly
            raise unusable(error) from error
    return model.SerializeToString()
