"""Measuring accuracy and speed."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from edge_sv.cli.options import Channels, chosen_channels
from edge_sv.errors import EdgeSvError
from edge_sv.speaker.methods import Method

app = typer.Typer()
evaluate = typer.Typer(
    help="Measure accuracy. Run an interrupted command again, and it resumes.",
    no_args_is_help=True,
)
app.add_typer(evaluate, name="evaluate")


def _folder(name: str, help: str) -> typer.models.ArgumentInfo:
    return typer.Argument(metavar=name, help=help, exists=True, file_okay=False)


LibriSpeech = Annotated[Path, _folder("LIBRISPEECH", "Holds SPEAKERS.TXT, test-clean and so on.")]
Noise = Annotated[Path, _folder("NOISE", "Holds music, traffic, outdoor and ringtone folders.")]
Data = Annotated[
    Path, _folder("DATA", "Holds librispeech, noise, an4 and the rest of docs/credits.md.")
]
Out = Annotated[Path, typer.Option(file_okay=False, help="The folder for the report.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Processes; one a core by default.")]
Speakers = Annotated[int | None, typer.Option(min=3, help="Use only this many, for a quick look.")]
Split = Annotated[
    Literal["report", "tune"], typer.Option(help="report uses test-clean; tune uses dev-*.")
]
Office = Annotated[
    Path | None,
    typer.Option(exists=True, file_okay=False, help="Holds a real room's measured responses."),
]
Checkpoint = Annotated[
    Path | None,
    typer.Option(exists=True, file_okay=False, help="Holds CAM++; by default it is downloaded."),
]


@evaluate.command()
def recordings(
    bundle: Annotated[Path, typer.Argument(metavar="BUNDLE", help="A file made by `export`.")],
    folder: Annotated[Path, _folder("FOLDER", "Holds a folder of attempts for each person.")],
    method: Annotated[
        Method,
        typer.Option(case_sensitive=False, help="How voices are scored."),
    ] = "door",
    lead_in: Annotated[
        float, typer.Option(min=0, max=600, help="Seconds in each file before the attempt.")
    ] = 0.0,
    channels: Channels = None,
    out: Out = Path("evaluation/recordings"),
    jobs: Jobs = None,
) -> None:
    """Judge your own recordings against your bundle.

    A folder named after a member holds that member's attempts, and any other a stranger's.
    """
    from edge_sv.lab.evaluation import output as evaluation
    from edge_sv.lab.evaluation.recordings import run

    picked = chosen_channels(channels)
    report, faults = run(evaluation.start(out, jobs), bundle, folder, method, lead_in, picked)
    evaluation.finish(out, [report])
    if faults:
        raise EdgeSvError(f"the report lacks {len(faults)} of the files. The first: {faults[0]}")


@evaluate.command()
def papers(
    librispeech: LibriSpeech,
    noise: Noise,
    only: Annotated[Literal["duet", "subbands"] | None, typer.Option(help="One paper.")] = None,
    variants: Annotated[
        bool, typer.Option(help="Also the subband paper's own rules and sizes, which are slow.")
    ] = True,
    split: Split = "report",
    speakers: Speakers = None,
    out: Out = Path("evaluation/papers"),
    jobs: Jobs = None,
) -> None:
    """Run the DUET and subband papers' experiments, beside their published figures."""
    from edge_sv.lab.benchmarks.duet import benchmark as duet_paper
    from edge_sv.lab.benchmarks.subbands import benchmark as subband_paper
    from edge_sv.lab.evaluation import output as evaluation

    runner, reports = evaluation.start(out, jobs), []
    if only != "subbands":
        reports.append(duet_paper.run(runner, librispeech, noise, split=split, speakers=speakers))
    if only != "duet":
        reports.append(
            subband_paper.run(
                runner, librispeech, noise, split=split, speakers=speakers, with_variants=variants
            )
        )
    evaluation.finish(out, reports)


@evaluate.command()
def door(
    librispeech: LibriSpeech,
    noise: Noise,
    office: Office = None,
    checkpoint: Checkpoint = None,
    attempts: Annotated[int, typer.Option(min=1, help="For each speaker and condition.")] = 3,
    split: Split = "report",
    speakers: Speakers = None,
    out: Out = Path("evaluation/door"),
    jobs: Jobs = None,
) -> None:
    """Measure the door in rooms and noises, beside the same network on one microphone."""
    from edge_sv.lab.benchmarks.door import benchmark as door_benchmark
    from edge_sv.lab.evaluation import output as evaluation

    report = door_benchmark.run(
        evaluation.start(out, jobs),
        librispeech,
        noise,
        split=split,
        speakers=speakers,
        office=office,
        checkpoint=checkpoint,
        attempts=attempts,
    )
    evaluation.finish(out, [report])


@evaluate.command()
def households(
    data: Data,
    models: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Made by `make models`; saves 15 minutes."),
    ] = None,
    checkpoint: Checkpoint = None,
    split: Split = "report",
    speakers: Speakers = None,
    out: Out = Path("evaluation/households"),
    jobs: Jobs = None,
) -> None:
    """Measure who gets in when the strangers are like the members."""
    from edge_sv.lab.benchmarks.households import benchmark
    from edge_sv.lab.benchmarks.households.scores import FOLD_SCORINGS, FoldScorings
    from edge_sv.lab.evaluation import output
    from edge_sv.lab.training.scoring_fit import fit_fold_scorings
    from edge_sv.lab.training.workspace import Workspace
    from edge_sv.speaker.voices import Models
    from edge_sv.trainer.network import obtain_network

    runner, shipped = output.start(out, jobs), Models.shipped(obtain_network(checkpoint))
    if models:
        scorings = Workspace(data, models).load(FOLD_SCORINGS, FoldScorings)
    else:
        scorings = fit_fold_scorings(runner, data, shipped)
    report = benchmark.run(
        runner, data, shipped, scorings, split=split, speakers=speakers, checkpoint=checkpoint
    )
    output.finish(out, [report])


@evaluate.command()
def loudspeakers(
    data: Data,
    checkpoint: Checkpoint = None,
    split: Split = "report",
    speakers: Speakers = None,
    out: Out = Path("evaluation/loudspeakers"),
    jobs: Jobs = None,
) -> None:
    """Measure a member's voice from loudspeakers, and what refusing it costs live members."""
    from edge_sv.lab.benchmarks.loudspeakers import benchmark
    from edge_sv.lab.evaluation import output
    from edge_sv.speaker.voices import Models
    from edge_sv.trainer.network import obtain_network

    runner, models = output.start(out, jobs), Models.shipped(obtain_network(checkpoint))
    output.finish(out, [benchmark.run(runner, data, models, split=split, speakers=speakers)])


@evaluate.command()
def microphones(
    data: Data,
    models: Annotated[Path, _folder("MODELS", "Made by `make models`.")],
    checkpoint: Checkpoint = None,
    split: Split = "report",
    speakers: Speakers = None,
    out: Out = Path("evaluation/microphones"),
    jobs: Jobs = None,
) -> None:
    """Measure microphone troubles, and what DUET and the marginal GMM add."""
    from edge_sv.lab.benchmarks.microphones import benchmark
    from edge_sv.lab.evaluation import output
    from edge_sv.lab.training.workspace import Workspace
    from edge_sv.speaker.voices import Models
    from edge_sv.trainer.network import obtain_network

    runner, shipped = output.start(out, jobs), Models.shipped(obtain_network(checkpoint))
    output.finish(out, [benchmark.run(runner, Workspace(data, models), shipped, split, speakers)])


@evaluate.command()
def digits(
    an4: Annotated[Path, _folder("AN4", "Holds CMU's AN4 speakers and transcripts.tsv.")],
    librispeech: LibriSpeech,
    noise: Noise,
    recognisers: Annotated[Path, _folder("RECOGNISERS", "Made by `make models`.")],
    office: Office = None,
    checkpoint: Checkpoint = None,
    replays: Annotated[
        bool, typer.Option(help="Also wrong challenges, ordinary speech and the peer.")
    ] = True,
    language: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            file_okay=False,
            help="Holds SPEAKER/DIGIT-TAKE recordings; by default digits/arabic beside AN4.",
        ),
    ] = None,
    split: Split = "report",
    speakers: Speakers = None,
    out: Out = Path("evaluation/digits"),
    jobs: Jobs = None,
) -> None:
    """Measure the spoken challenge on right answers, wrong ones and replays.

    Children and accents come from speechocean and digits/english-accents beside AN4.
    """
    from edge_sv.lab.benchmarks.digits import benchmark as digit_benchmark
    from edge_sv.lab.evaluation import output as evaluation

    report = digit_benchmark.run(
        evaluation.start(out, jobs),
        an4,
        librispeech,
        noise,
        recognisers,
        split=split,
        speakers=speakers,
        office=office,
        checkpoint=checkpoint,
        replays=replays,
        language=language,
    )
    evaluation.finish(out, [report])


@app.command()
def bench(
    bundle: Annotated[
        Path | None,
        typer.Argument(metavar="[BUNDLE]", help="By default, the installed door's."),
    ] = None,
    repeats: Annotated[int, typer.Option(min=1, max=1000, help="Attempts to time.")] = 10,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object.")] = False,
) -> None:
    """Time each stage of an attempt on this machine. A running door is left alone."""
    import json
    import resource
    import sys
    from dataclasses import asdict

    from edge_sv.bundle import read_bundle
    from edge_sv.daemon.config import Config
    from edge_sv.diagnostics.bench import time_attempt

    loaded = read_bundle(bundle or Config().bundle)
    times = time_attempt(loaded, repeats)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_mb = peak / (2**20 if sys.platform == "darwin" else 2**10)
    if as_json:
        print(json.dumps(asdict(times) | {"members": len(loaded.members), "peak_mb": peak_mb}))
        return
    network = loaded.models.network.description.name if loaded.models.network else "none"
    print(f"Members: {len(loaded.members)}. Speaker network: {network}.")
    print(f"CPU for five digits in {times.audio_s:.1f} s of audio, median of {repeats}:")
    totals = {"All": times.total_ms, "Of which after the last word": times.verdict_ms}
    for stage, spent_ms in (times.stages_ms | totals).items():
        print(f"  {stage:<30}{spent_ms:8.1f} ms")
    load = (times.total_ms - times.verdict_ms) / 1e3 / times.audio_s
    verdict = "" if load < 1 else ": too slow to keep up, so verdicts will come late"
    print(f"Listening takes {load:.1%} of one core{verdict}. Peak memory: {peak_mb:.0f} MB.")
