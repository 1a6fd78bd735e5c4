"""What a threshold rests on, in words."""

from collections.abc import Sequence

from skspeaker.scoring._calibration import Calibration
from skspeaker.scoring._circles import PEERS_TO_TRUST
from skspeaker.scoring._peers import Speakers

_SHOWN = 20
_AMPLE_SECONDS = 15


def explain(calibration: Calibration, threshold: float, speakers: Speakers, local_cohort: Sequence[str]) -> str:
    if not (home := calibration.home):
        return f"The threshold is {threshold:.2f}. It holds only on speech like the training data: fit again, or adapt."
    source = (
        f"{len(local_cohort)} voices from the place that adapt was given"
        if local_cohort
        else "the calibration's speech"
    )
    lines = [f"The threshold is {threshold:.2f}, set on impostors among {source}."]
    rises = {name: (threshold - each.offset) / each.slope - threshold for name, each in speakers.items()}
    if speakers:
        lines += [
            "Each person's place raises what a long claim must reach:",
            f"{'':16}{'by':>6}{'peers':>7}{'speech':>9}  line",
        ]
    for name in sorted(rises, key=lambda name: -rises[name])[:_SHOWN]:
        each = speakers[name]
        line = "unlike that speech" if each.profile is not None and home.novelty(each.profile) > 1 else "ordinary"
        lines.append(f"{name!s:16}{rises[name]:6.1f}{each.n_peers:7.0f}{each.seconds:7.0f} s  {line}")
    lines += [f"and {len(speakers) - _SHOWN} more"] * (len(speakers) > _SHOWN)
    lonely = sum(rises[name] > 0 and each.n_peers < PEERS_TO_TRUST for name, each in speakers.items())
    brief = sum(each.seconds < _AMPLE_SECONDS for each in speakers.values())
    advice = {
        f"Enrol more people from the same place: {lonely} have under {PEERS_TO_TRUST} peers, and a safe guess.": lonely,
        "Pass recordings of 25 or more local people to adapt. They need no labels.": not local_cohort,
        f"Enrol more speech, with append=True: {brief} have under {_AMPLE_SECONDS} s.": brief,
    }
    wanted = [f"- {text}" for text, applies in advice.items() if applies]
    return "\n".join([*lines, *["To lower the misses:"] * bool(wanted), *wanted])
