# A rule's inputs follow from its step's signature, in leastwise/pipeline/steps/.


rule load:
    """Read the data, build the design and factorise it."""
    input:
        unpack(plan.inputs(steps.load)),
    output:
        **steps.load.outputs,
    log:
        steps.load.log,
    group:
        "analysis"
    resources:
        **plan.resources,
    priority: steps.load.priority
    run:
        jobs.run(steps.load, input, output, log, workflow.cores)


rule fit_ols:
    """Fit with statsmodels."""
    input:
        unpack(plan.inputs(steps.fit_ols)),
    output:
        **steps.fit_ols.outputs,
    log:
        steps.fit_ols.log,
    group:
        "analysis"
    resources:
        **plan.resources,
    priority: steps.fit_ols.priority
    run:
        jobs.run(steps.fit_ols, input, output, log, workflow.cores)


rule save_residuals:
    """Write each row's residual, leverage and influence."""
    input:
        unpack(plan.inputs(steps.save_residuals)),
    output:
        **steps.save_residuals.outputs,
    log:
        steps.save_residuals.log,
    group:
        "analysis"
    resources:
        **plan.resources,
    priority: steps.save_residuals.priority
    run:
        jobs.run(steps.save_residuals, input, output, log, workflow.cores)


rule solve_directly:
    """Solve by the normal equations and by scikit-learn."""
    input:
        unpack(plan.inputs(steps.solve_directly)),
    output:
        **steps.solve_directly.outputs,
    log:
        steps.solve_directly.log,
    group:
        "analysis"
    resources:
        **plan.resources,
    priority: steps.solve_directly.priority
    run:
        jobs.run(steps.solve_directly, input, output, log, workflow.cores)


rule train_descent:
    """Train the neuron, which never sees the other fits."""
    input:
        unpack(plan.inputs(steps.train_descent)),
    output:
        **steps.train_descent.outputs,
    log:
        steps.train_descent.log,
    group:
        "analysis"
    resources:
        **plan.resources,
    priority: steps.train_descent.priority
    run:
        jobs.run(steps.train_descent, input, output, log, workflow.cores)


rule diagnose:
    """Run the checks."""
    input:
        unpack(plan.inputs(steps.diagnose)),
    output:
        **steps.diagnose.outputs,
    log:
        steps.diagnose.log,
    group:
        "analysis"
    resources:
        **plan.resources,
    priority: steps.diagnose.priority
    run:
        jobs.run(steps.diagnose, input, output, log, workflow.cores)


rule answer:
    """Work out the effects, means, pairs and contrasts."""
    input:
        unpack(plan.inputs(steps.answer)),
    output:
        **steps.answer.outputs,
    log:
        steps.answer.log,
    group:
        "analysis"
    resources:
        **plan.resources,
    priority: steps.answer.priority
    run:
        jobs.run(steps.answer, input, output, log, workflow.cores)


rule fit_rivals:
    """Fit the formulas in `compare`."""
    input:
        unpack(plan.inputs(steps.fit_rivals)),
    output:
        **steps.fit_rivals.outputs,
    log:
        steps.fit_rivals.log,
    group:
        "analysis"
    resources:
        **plan.resources,
    priority: steps.fit_rivals.priority
    run:
        jobs.run(steps.fit_rivals, input, output, log, workflow.cores)


rule predict:
    """Predict the rows in `predict`."""
    input:
        unpack(plan.inputs(steps.predict)),
    output:
        **steps.predict.outputs,
    log:
        steps.predict.log,
    group:
        "analysis"
    resources:
        **plan.resources,
    priority: steps.predict.priority
    run:
        jobs.run(steps.predict, input, output, log, workflow.cores)


rule summarise:
    """Gather every figure that the report states."""
    input:
        unpack(plan.inputs(steps.summarise)),
    output:
        **steps.summarise.outputs,
    log:
        steps.summarise.log,
    group:
        "analysis"
    resources:
        **plan.resources,
    priority: steps.summarise.priority
    run:
        jobs.run(steps.summarise, input, output, log, workflow.cores)


rule choose_points:
    """Work out what the figures show."""
    input:
        unpack(plan.inputs(steps.choose_points)),
    output:
        **steps.choose_points.outputs,
    log:
        steps.choose_points.log,
    group:
        "analysis"
    resources:
        **plan.resources,
    priority: steps.choose_points.priority
    run:
        jobs.run(steps.choose_points, input, output, log, workflow.cores)
