"""`edutree predict`."""

from edutree.cli import options
from edutree.cli.outputs import check_outputs
from edutree.cli.reading import Source, load_study, say_findings
from edutree.cli.terminal import say, say_written


def predict(
    model: options.ModelFile,
    source: Source,
    out: options.OutFile,
    include: options.Include = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Predict for new students, and say how sure each prediction is."""
    from edutree.jobs import predicting
    from edutree.tables import check_suffix

    check_outputs([out], inputs=[model, source.file], overwrite=overwrite)
    check_suffix(out)
    study = load_study(model)
    frame = source.read_for(study)
    predictions = predicting.predict(study, frame, include=options.names(include, frame.columns))
    predicting.write_predictions(study, predictions, out)
    say_findings(predictions.attrs["findings"])
    if study.target.classes:
        close = predictions["review"].sum()
        say(f"Marked for review, as more than one class is plausible: {close:,} of {len(frame):,}.")
    say_written(out)
