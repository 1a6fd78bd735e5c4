"""What a line of ``wav.scp`` would play, found by reading it. Nothing is ever run."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

_QUIET = re.compile(r"\s(2>|<)\s*/dev/null(?=[\s|])")
_QUOTED = re.compile(r"""'[^']*'|"[^"$`]*"|\\.""")
_SHELL = re.compile(r"[$`;&<>()*?]|(?<!\S)[~#]|\|\s*\|")
_LOSSLESS = r"wav|wavpcm|rif|sph|nist|flac|aif|aiff|au"
_HAS_HEADER = rf"{_LOSSLESS}|mp3|ogg|vorbis|opus|amr-nb|amr-wb"
_PIPE = ("-", "pipe:", "pipe:0", "pipe:1", "/dev/stdin", "/dev/stdout")


@dataclass
class Source:
    """A file, the channel and the seconds that are taken from it, and the lowest rate it passes through."""

    path: str = ""
    channel: int | None = None
    rate: float = float("inf")
    mono: bool = False
    start: float | None = None
    end: float | None = None

    def read(self, name: str) -> None:
        if (name in _PIPE) != bool(self.path):
            raise ValueError(f"the input {name!r}: it must read one file, or else the command before it")
        self.path = self.path or name

    def pick(self, channel: int) -> None:
        if self.mono and channel:
            raise ValueError("a second channel of audio that has one")
        if not self.mono:
            self.channel, self.mono = channel, True

    def trim(self, start: float, end: float | None) -> None:
        """Keep a part of what is left, in seconds from its own beginning."""
        offset = self.start or 0
        self.start = offset + start
        if end is not None:
            self.end = offset + end if self.end is None else min(self.end, offset + end)

    def resample(self, text: str) -> None:
        self.rate = min(self.rate, float(text.rstrip("k")) * (1000 if text.endswith("k") else 1))


def parse_source(text: str) -> Source:
    """Read a path, or a pipeline of commands that only convert a file."""
    if not text.endswith("|"):
        if text == "-" or re.search(r"\.ark:\d+$", text):
            raise ValueError(f"{text!r} is not an audio file. Write the audio to a file and list its path.")
        if " |" in text:
            raise ValueError("text follows the last '|' of a command. End the line there.")
        return Source(text)
    source, program = Source(), "the shell"
    try:
        for name, *arguments in _stages(text):
            program = PurePosixPath(name).name.removesuffix(".exe")
            if program not in _PROGRAMS:
                raise ValueError(f"its effect: only {', '.join(_PROGRAMS)} are understood")
            _PROGRAMS[program](source, iter(arguments))
            if not source.path:
                raise ValueError("a command without an input file")
    except ValueError as error:
        raise ValueError(
            f"commands are never run, and for {program} we cannot reproduce {error}. "
            "Run this line yourself, save the audio, and list that file's path."
        ) from None
    return source


def _stages(text: str) -> list[list[str]]:
    text = _QUIET.sub(" ", text)
    if syntax := _SHELL.search(_QUOTED.sub("x", text)):
        raise ValueError(f"{syntax[0]!r} in {text[:200]!r}")
    # A bar inside quotes belongs to its argument, as in ffmpeg's "pan=mono|c0=c1".
    masked = _QUOTED.sub(lambda match: "x" * len(match[0]), text)
    stages = [text[match.start() : match.end()] for match in re.finditer(r"[^|]+", masked)]
    words = [shlex.split(stage) if re.search(r"""['"\\]""", stage) else stage.split() for stage in stages]
    if not words or not all(words):
        raise ValueError("an empty command")
    return words


def _value(option: str, arguments: Iterator[str], pattern: str) -> str:
    value = next(arguments, "")
    if not re.fullmatch(pattern, value):
        raise ValueError(f"'{option} {value}'")
    return value


_RATE = r"[1-9]\d*(\.\d+)?k?"
_CHANNEL = r"[1-9]\d{0,3}"
_TIME = r"(\d+:){0,2}(\d+\.?\d*|\.\d+)"


def _seconds(text: str) -> float:
    return sum(float(part) * 60**i for i, part in enumerate(reversed(text.split(":"))))


def _sph2pipe(source: Source, arguments: Iterator[str]) -> None:
    for word in arguments:
        if word == "-c":
            source.pick(int(_value(word, arguments, "[12]")) - 1)
        elif word in ("-c1", "-c2"):
            source.pick(int(word[2]) - 1)
        elif word == "-f":
            _value(word, arguments, _LOSSLESS)
        elif word == "-t":
            start, end = _value(word, arguments, r"(\d*\.?\d+)?:(\d*\.?\d+)?").split(":")
            source.trim(float(start or 0), float(end) if end else None)
        elif not word.startswith("-"):
            source.read(word)
        elif word != "-p":
            raise ValueError(repr(word))


def _sox(source: Source, arguments: Iterator[str]) -> None:
    """``sox [options] input [options] - [effects]``. A rate for the input would change its speed."""
    files, downmix, trimmed = 0, False, None
    for word in arguments:
        start, trimmed = trimmed, None  # Where the effect just before this word began to keep audio.
        if word in ("-t", "--type"):
            _value(word, arguments, _LOSSLESS if files else _HAS_HEADER)
        elif re.fullmatch(r"-V\d?|-[qRD]|--no-dither|--ignore-length", word):
            continue
        elif files == 1 and word in ("-r", "--rate"):
            source.resample(_value(word, arguments, _RATE))
        elif files < 2 and word in ("-b", "--bits"):
            _value(word, arguments, "16|24|32|64")
        elif files < 2 and word in ("-e", "--encoding"):
            _value(word, arguments, "signed(-integer)?|float(ing-point)?")
        elif files < 2 and word in ("-c", "--channels"):
            downmix = _value(word, arguments, "1") == "1" and files == 1  # sox does this after the effects.
        elif files == 0 and (word == "-" or not word.startswith("-")):
            source.read(word)
            files = 1
        elif files == 1 and word in _PIPE:
            files = 2
        elif files == 2 and word == "trim":
            source.trim(trimmed := _seconds(_value(word, arguments, f"=?{_TIME}").lstrip("=")), None)
        elif start is not None and re.fullmatch(f"=?{_TIME}", word):  # A length, or =end.
            source.trim(0, _seconds(word.lstrip("=")) - (start if word.startswith("=") else 0))
        elif files == 2 and word == "rate":
            rate = _value(word, arguments, f"-[hv]|{_RATE}")
            source.resample(_value(word, arguments, _RATE) if rate.startswith("-") else rate)
        elif files == 2 and word in ("remix", "channels"):
            value = _value(word, arguments, f"-|{_CHANNEL}" if word == "remix" else "1")
            if word == "remix" and value != "-":
                source.pick(int(value) - 1)
            source.mono = True
        else:
            raise ValueError(repr(word))
    if files < 2:
        raise ValueError("a command that does not write to '-'")
    source.mono |= downmix


def _ffmpeg(source: Source, arguments: Iterator[str]) -> None:
    """``ffmpeg [options] -i input [options] -``. Format options for the input are refused."""
    opened = written = downmix = False
    cuts: list[dict[str, float]] = [{}, {}]  # Of the input, and then of the output.
    for word in arguments:
        if word in ("-nostdin", "-hide_banner", "-nostats", "-y", "-vn", "-bitexact"):
            continue
        if word in ("-v", "-loglevel", "-threads", "-ab", "-b:a", "-map_metadata"):  # PCM ignores a bit rate.
            next(arguments, "")
        elif word == "-f":
            _value(word, arguments, _LOSSLESS if opened else _HAS_HEADER)
        elif word in ("-ss", "-t", "-to") and not written:
            cuts[opened][word] = _seconds(_value(word, arguments, _TIME))
        elif word == "-i" and not opened:
            source.read(_value(word, arguments, r"(?!\w+://|concat:).+"))
            opened = True
        elif not opened or written:
            raise ValueError(repr(word))
        elif word in ("-acodec", "-c:a", "-codec:a"):
            _value(word, arguments, "pcm_(s16|s24|s32|f32|f64)[lb]e|flac")
        elif word == "-ar":
            source.resample(_value(word, arguments, _RATE))
        elif word == "-ac":
            downmix = bool(_value(word, arguments, "1"))
        elif word == "-map_channel" and source.channel is None:
            source.pick(int(_value(word, arguments, r"0\.0\.\d")[-1]))
        elif word in ("-af", "-filter:a") and source.channel is None:
            source.pick(int(_value(word, arguments, r"pan=(mono|1c) *\| *c0 *= *c\d")[-1]))
        elif word in _PIPE:
            written = True
        else:
            raise ValueError(repr(word))
    for cut in filter(None, cuts):
        source.trim(cut.get("-ss", 0), cut.get("-ss", 0) + cut["-t"] if "-t" in cut else cut.get("-to"))
    if not written:
        raise ValueError("a command that does not write to '-'")
    source.mono |= downmix


def _copy(source: Source, arguments: Iterator[str]) -> None:
    """``flac`` and ``cat``. The options are flac's: cat has none that a recipe uses."""
    for word in arguments:
        if word == "-" or not word.startswith("-"):
            source.read(word)
        elif not re.fullmatch(r"-[cdsf]+|--(stdout|decode|silent|totally-silent)", word):
            raise ValueError(repr(word))


_PROGRAMS = {"sph2pipe": _sph2pipe, "sox": _sox, "ffmpeg": _ffmpeg, "flac": _copy, "cat": _copy}
