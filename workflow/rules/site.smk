localrules:
    render_quarto,
    compare_files,
    index,


rule render_quarto:
    """Render the report's prose and mathematics, once for all analyses."""
    input:
        stamp=files.STAMP,
    output:
        frame=files.FRAME,
    log:
        "logs/render_quarto.log",
    params:
        key=plan.frame_key(),
    # First, so that with two cores it runs while the numerical libraries are imported.
    priority: 1
    run:
        steps.run(rule, input, output, params, log, wildcards, workflow.cores)


rule compare_files:
    """Compare each coefficient across the files of a pattern."""
    input:
        reports=plan.members_reports,
    output:
        page=files.COLLECTION,
    log:
        "logs/{collection}/compare_files.log",
    params:
        key=plan.collection_key,
    run:
        steps.run(rule, input, output, params, log, wildcards, workflow.cores)


rule index:
    """List the analyses."""
    input:
        reports=plan.pages(),
    output:
        page=files.INDEX,
        done=files.INDEX_DONE,
    log:
        "logs/index.log",
    params:
        key=plan.index_key(),
    run:
        steps.run(rule, input, output, params, log, wildcards, workflow.cores)
