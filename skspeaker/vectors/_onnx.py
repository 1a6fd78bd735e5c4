"""ONNX speaker encoders that take WeSpeaker's filter banks."""

from functools import cache, lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from skspeaker._runtime.extras import import_extra
from skspeaker.audio import Samples
from skspeaker.vectors._onnx_file import parse_whole, read_whole, unusable

_DEFAULT_BANDS = 80


def filter_banks(samples: Samples, rate: int, n_bands: int) -> Any:
    """Kaldi's log mel energies of 16-bit samples, with a Hamming window and no dither, less their means."""
    knf = import_extra("kaldi_native_fbank", "neural", "An ONNX encoder")
    options = knf.FbankOptions()
    options.frame_opts.samp_freq, options.frame_opts.dither = rate, 0
    options.frame_opts.window_type, options.mel_opts.num_bins = "hamming", n_bands
    banks = knf.OnlineFbank(options)
    banks.accept_waveform(rate, (samples * 2**15).tolist())
    banks.input_finished()
    frames = np.array([banks.get_frame(i) for i in range(banks.num_frames_ready)], dtype=np.float32)
    return frames - frames.mean(axis=0)


def _from_hub(function: str, repository: str, **options: Any) -> Path:
    hub = import_extra("huggingface_hub", "neural", "Loading an encoder by name")
    try:
        return Path(getattr(hub, function)(repository, **options))
    except Exception as error:  # the hub's errors share no base class
        raise OSError(
            f"Could not download {repository!r} from Hugging Face ({error}). Pass an ONNX file instead."
        ) from error


def read_encoder(name: Any, filename: str | None, revision: str | None) -> bytes:
    """The content of an ONNX file, or of the one in a Hugging Face repository, with its weights inside."""
    if Path(name).is_file():
        return read_whole(Path(name))
    if not isinstance(name, str) or name.lower().endswith(".onnx") or name.count("/") != 1:
        raise FileNotFoundError(f'encoder={name!r} is neither a file nor a repository name such as "owner/model".')
    if filename is None:
        folder = _from_hub("snapshot_download", name, revision=revision, allow_patterns="*.onnx")
        found = sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*.onnx"))
        if len(found) != 1:
            raise ValueError(f"{name!r} must hold one ONNX file, but has {found}. Choose one with filename=.")
        filename, revision = found[0], folder.name
    inside = PurePosixPath(filename)
    file = _from_hub("hf_hub_download", name, filename=str(inside), revision=revision)
    commit = file.parents[len(inside.parts) - 1].name  # a snapshot's folder is named after it

    @cache
    def locate(location: str) -> Path:
        return _from_hub("hf_hub_download", name, filename=str(inside.parent / location), revision=commit)

    return read_whole(file, locate)


@lru_cache(maxsize=4)
def session(model: bytes) -> Any:
    """A session for a model. It may be run from several threads, which is how cores are used."""
    onnxruntime = import_extra("onnxruntime", "neural", "An ONNX encoder")
    parse_whole(model)
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.load_model_format", "ONNX")
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    try:
        loaded = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors derive from Exception directly
        raise unusable(error) from error
    shapes = [entry.shape for entry in loaded.get_inputs()]
    if len(shapes) != 1 or len(shapes[0]) != 3:
        raise ValueError(
            f"The encoder's inputs have shapes {shapes}, but one of (batch, frames, bands) is needed. "
            "For another kind of model, pass a callable."
        )
    return loaded


def embed(model: bytes, samples: Samples, rate: int) -> Any:
    """Run an encoder on one stretch of audio."""
    loaded = session(model)
    (entry,) = loaded.get_inputs()
    n_bands = entry.shape[2] if isinstance(entry.shape[2], int) else _DEFAULT_BANDS
    return loaded.run([loaded.get_outputs()[0].name], {entry.name: filter_banks(samples, rate, n_bands)[None]})[0]
