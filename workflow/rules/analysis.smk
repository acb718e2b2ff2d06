# Each `key` holds the settings, data and code that its step depends on: a change in it reruns the step.


rule load:
    """Read the data, build the design and factorise it."""
    input:
        stamp=files.STAMP,
    output:
        model=files.MODEL,
    log:
        "logs/{name}/load.log",
    params:
        key=plan.key("load"),
    group:
        "analysis"
    resources:
        mem_mb=plan.megabytes,
        runtime=plan.minutes,
    run:
        steps.run(rule, input, output, params, log, wildcards, workflow.cores)


rule fit_ols:
    """Fit with statsmodels, and solve by the normal equations and by scikit-learn."""
    input:
        model=rules.load.output.model,
    output:
        fit=files.FIT,
        residuals=files.RESIDUALS,
    log:
        "logs/{name}/fit_ols.log",
    params:
        key=plan.key("fit_ols"),
    group:
        "analysis"
    resources:
        mem_mb=plan.megabytes,
        runtime=plan.minutes,
    run:
        steps.run(rule, input, output, params, log, wildcards, workflow.cores)


rule train_descent:
    """Train the neuron, which never sees the other fits."""
    input:
        model=rules.load.output.model,
    output:
        training=files.TRAINING,
        steps=files.DESCENT,
    log:
        "logs/{name}/train_descent.log",
    params:
        key=plan.key("train_descent"),
    group:
        "analysis"
    resources:
        mem_mb=plan.megabytes,
        runtime=plan.minutes,
    run:
        steps.run(rule, input, output, params, log, wildcards, workflow.cores)


rule diagnose:
    """Run the six checks."""
    input:
        model=rules.load.output.model,
        fit=rules.fit_ols.output.fit,
    output:
        part=files.DIAGNOSIS,
    log:
        "logs/{name}/diagnose.log",
    params:
        key=plan.key("diagnose"),
    group:
        "analysis"
    resources:
        mem_mb=plan.megabytes,
        runtime=plan.minutes,
    run:
        steps.run(rule, input, output, params, log, wildcards, workflow.cores)


rule fit_rivals:
    """Fit the formulas in `compare`."""
    input:
        model=rules.load.output.model,
        fit=rules.fit_ols.output.fit,
    output:
        part=files.RIVALS,
    log:
        "logs/{name}/fit_rivals.log",
    params:
        key=plan.key("fit_rivals"),
    group:
        "analysis"
    resources:
        mem_mb=plan.megabytes,
        runtime=plan.minutes,
    run:
        steps.run(rule, input, output, params, log, wildcards, workflow.cores)


rule predict:
    """Predict the rows in `predict`."""
    input:
        model=rules.load.output.model,
        fit=rules.fit_ols.output.fit,
    output:
        part=files.PREDICTED,
        predictions=files.PREDICTIONS,
    log:
        "logs/{name}/predict.log",
    params:
        key=plan.key("predict"),
    group:
        "analysis"
    resources:
        mem_mb=plan.megabytes,
        runtime=plan.minutes,
    run:
        steps.run(rule, input, output, params, log, wildcards, workflow.cores)


rule compare:
    """Measure the routes against each other, and gather every figure."""
    input:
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
        "logs/{name}/compare.log",
    params:
        key=plan.key("compare"),
    group:
        "analysis"
    resources:
        mem_mb=plan.megabytes,
        runtime=plan.minutes,
    run:
        steps.run(rule, input, output, params, log, wildcards, workflow.cores)


rule fill_report:
    """Put the figures into the page that Quarto rendered."""
    input:
        frame=files.FRAME,
        summary=rules.compare.output.summary,
        drawings=rules.compare.output.drawings,
    output:
        page=files.REPORT,
    log:
        "logs/{name}/fill_report.log",
    params:
        key=plan.key("fill_report"),
    group:
        "analysis"
    resources:
        mem_mb=plan.megabytes,
        runtime=plan.minutes,
    run:
        steps.run(rule, input, output, params, log, wildcards, workflow.cores)
