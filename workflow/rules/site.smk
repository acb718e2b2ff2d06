localrules:
    render_quarto,
    compare_files,
    index,


rule render_quarto:
    """Render the report's prose and mathematics, once for all analyses."""
    input:
        key=plan.site_keys["render_quarto"],
    output:
        frame=files.FRAME,
    log:
        "logs/render_quarto.log",
    # First, so that with two cores it runs while the numerical libraries are imported.
    priority: 1
    run:
        steps.run(rule, input, output, log, wildcards, workflow.cores)


rule compare_files:
    """Compare each coefficient across the files of a pattern."""
    input:
        key=plan.key("compare_files"),
        reports=plan.members_reports,
    output:
        page=files.REPORT,
    log:
        "logs/{name}/compare_files.log",
    wildcard_constraints:
        name=files.any_of(plan.collections),
    run:
        steps.run(rule, input, output, log, wildcards, workflow.cores)


rule index:
    """List the analyses."""
    input:
        key=plan.site_keys.get("index", []),
        reports=plan.pages(),
    output:
        page=files.INDEX,
        done=files.INDEX_DONE,
    log:
        "logs/index.log",
    run:
        steps.run(rule, input, output, log, wildcards, workflow.cores)
