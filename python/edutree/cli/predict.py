"""`edutree predict`."""

from edutree.cli import options
from edutree.cli.new_students import read_new_students
from edutree.cli.outputs import check_table_output
from edutree.cli.reading import Source, say_findings
from edutree.cli.terminal import say, say_written


def predict(
    model: options.ModelFile,
    source: Source,
    out: options.OutFile,
    include: options.Include = None,
    keep: options.Keep = None,
    threads: options.Threads = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Predict for new students, and say how sure each prediction is."""
    from edutree.jobs import predicting

    check_table_output(out, inputs=[model, source.file], overwrite=overwrite)
    study, frame, classmates = read_new_students(model, source, threads)
    copied, kept = (options.names(given, frame.columns) for given in (include, keep))
    predictions = predicting.predict(
        study, frame, include=copied, keep=kept, classmates=classmates, n_jobs=threads
    )
    predicting.write_predictions(study, predictions, out, overwrite=overwrite)
    say_findings(predictions.attrs["findings"])
    if study.target.classes:
        close = predictions["review"].sum()
        say(f"Marked for review, as more than one class is plausible: {close:,} of {len(frame):,}.")
    say_written(out)
