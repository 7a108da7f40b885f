"""`edutree predict`."""

from edutree.cli import options
from edutree.cli.new_students import read_new_students
from edutree.cli.outputs import check_table_output
from edutree.cli.reading import Source, say_findings
from edutree.cli.records import When, input_files
from edutree.cli.terminal import say, say_written


def predict(
    model: options.ModelFile,
    source: Source,
    when: When,
    out: options.OutFile,
    include: options.Include = None,
    keep: options.Keep = None,
    threads: options.Threads = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Predict for new students, and say how sure each prediction is."""
    from edutree.jobs import predicting

    check_table_output(out, inputs=[model, *input_files(source.file)], overwrite=overwrite)
    inputs = read_new_students(model, source, when)
    copied, kept = (options.names(given, inputs.columns) for given in (include, keep))
    predictions = predicting.predict(
        inputs.study, inputs.data, include=copied, keep=kept, n_jobs=threads, **inputs.keywords
    )
    predicting.write_predictions(
        inputs.study,
        predictions,
        out,
        model=str(model),
        source=inputs.origin,
        n_jobs=threads,
        overwrite=overwrite,
    )
    say_findings(predictions.attrs["findings"])
    if inputs.study.target.classes:
        close = f"{predictions['review'].sum():,} of {len(predictions):,}"
        say(f"Marked for review, as more than one class is plausible: {close}.")
    say_written(out)
