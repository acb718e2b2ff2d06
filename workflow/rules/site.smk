localrules:
    refuse,
    render_quarto,
    compare_files,
    index,


rule refuse:
    """Fail one analysis for a mistake in its settings, or for a file in the way of its outputs."""
    input:
        key=plan.key("refuse"),
    output:
        files.ACCEPTED,
    log:
        files.log("refuse"),
    wildcard_constraints:
        name=files.any_of(plan.faults),
    retries: 0
    run:
        steps.run(rule, input, output, log, wildcards, workflow.cores)


rule render_quarto:
    """Render the report's prose and mathematics, once for all analyses."""
    input:
        key=plan.site_keys["render_quarto"],
    output:
        frame=files.FRAME,
    log:
        files.log("render_quarto", files.SITE),
    # First, so that with two cores it runs while the numerical libraries are imported.
    priority: 1
    run:
        steps.run(rule, input, output, log, wildcards, workflow.cores)


rule compare_files:
    """Compare each coefficient across the files of a pattern."""
    input:
        key=plan.key("compare_files"),
        reports=plan.members_reports,
        refusal=plan.refusal,
    output:
        page=files.REPORT,
    log:
        files.log("compare_files"),
    wildcard_constraints:
        name=files.any_of(plan.collections),
    run:
        steps.run(rule, input, output, log, wildcards, workflow.cores)


rule index:
    """List the analyses."""
    input:
        key=plan.site_keys.get("index", []),
        reports=plan.pages(),
        refusal=plan.refusal,
    output:
        page=files.INDEX,
        done=files.INDEX_DONE,
    log:
        files.log("index", files.SITE),
    run:
        steps.run(rule, input, output, log, wildcards, workflow.cores)
