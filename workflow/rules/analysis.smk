# Each `key` is a small file of what its step depends on: settings, and digests of the data and the code.


rule load:
    """Read the data, build the design and factorise it."""
    input:
        key=plan.key("load"),
        refusal=plan.refusal,
    output:
        model=files.MODEL,
    log:
        files.log("load"),
    group:
        "analysis"
    resources:
        mem_mb=plan.megabytes,
        runtime=plan.minutes,
    run:
        steps.run(rule, input, output, log, wildcards, workflow.cores)


rule fit_ols:
    """Fit with statsmodels, and solve by the normal equations and by scikit-learn."""
    input:
        key=plan.key("fit_ols"),
        model=rules.load.output.model,
    output:
        fit=files.FIT,
        residuals=files.RESIDUALS,
    log:
        files.log("fit_ols"),
    group:
        "analysis"
    resources:
        mem_mb=plan.megabytes,
        runtime=plan.minutes,
    run:
        steps.run(rule, input, output, log, wildcards, workflow.cores)


rule train_descent:
    """Train the neuron, which never sees the other fits."""
    input:
        key=plan.key("train_descent"),
        model=rules.load.output.model,
    output:
        training=files.TRAINING,
        steps=files.DESCENT,
    log:
        files.log("train_descent"),
    group:
        "analysis"
    resources:
        mem_mb=plan.megabytes,
        runtime=plan.minutes,
    run:
        steps.run(rule, input, output, log, wildcards, workflow.cores)


rule diagnose:
    """Run the six checks."""
    input:
        key=plan.key("diagnose"),
        model=rules.load.output.model,
        fit=rules.fit_ols.output.fit,
    output:
        part=files.DIAGNOSIS,
    log:
        files.log("diagnose"),
    group:
        "analysis"
    resources:
        mem_mb=plan.megabytes,
        runtime=plan.minutes,
    run:
        steps.run(rule, input, output, log, wildcards, workflow.cores)


rule fit_rivals:
    """Fit the formulas in `compare`."""
    input:
        key=plan.key("fit_rivals"),
        model=rules.load.output.model,
        fit=rules.fit_ols.output.fit,
    output:
        part=files.RIVALS,
    log:
        files.log("fit_rivals"),
    group:
        "analysis"
    resources:
        mem_mb=plan.megabytes,
        runtime=plan.minutes,
    run:
        steps.run(rule, input, output, log, wildcards, workflow.cores)


rule predict:
    """Predict the rows in `predict`."""
    input:
        key=plan.key("predict"),
        model=rules.load.output.model,
        fit=rules.fit_ols.output.fit,
    output:
        part=files.PREDICTED,
        predictions=files.PREDICTIONS,
    log:
        files.log("predict"),
    group:
        "analysis"
    resources:
        mem_mb=plan.megabytes,
        runtime=plan.minutes,
    run:
        steps.run(rule, input, output, log, wildcards, workflow.cores)


rule compare:
    """Measure the routes against each other, and gather every figure."""
    input:
        key=plan.key("compare"),
        model=rules.load.output.model,
        fit=rules.fit_ols.output.fit,
        training=rules.train_descent.output.training,
        parts=plan.parts,
        tables=plan.tables,
    output:
        summary=files.SUMMARY,
        coefficients=files.COEFFICIENTS,
        drawings=files.DRAWINGS,
    log:
        files.log("compare"),
    group:
        "analysis"
    resources:
        mem_mb=plan.megabytes,
        runtime=plan.minutes,
    run:
        steps.run(rule, input, output, log, wildcards, workflow.cores)


rule fill_report:
    """Put the figures into the page that Quarto rendered."""
    input:
        key=plan.key("fill_report"),
        frame=files.FRAME,
        summary=rules.compare.output.summary,
        drawings=rules.compare.output.drawings,
    output:
        page=files.REPORT,
    log:
        files.log("fill_report"),
    group:
        "analysis"
    resources:
        mem_mb=plan.megabytes,
        runtime=plan.minutes,
    run:
        steps.run(rule, input, output, log, wildcards, workflow.cores)
