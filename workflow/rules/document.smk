rule tabulate:
    """Write the table for a paper."""
    input:
        unpack(plan.inputs(steps.tabulate)),
    output:
        **steps.tabulate.outputs,
    log:
        steps.tabulate.log,
    group:
        "analysis"
    resources:
        **plan.resources,
    priority: steps.tabulate.priority
    run:
        jobs.run(steps.tabulate, input, output, log, workflow.cores)


rule draw_figures:
    """Draw each figure with matplotlib, as SVG."""
    input:
        unpack(plan.inputs(steps.draw_figures)),
    output:
        **steps.draw_figures.outputs,
    log:
        steps.draw_figures.log,
    group:
        "analysis"
    resources:
        **plan.resources,
    priority: steps.draw_figures.priority
    run:
        jobs.run(steps.draw_figures, input, output, log, workflow.cores)


rule draw_pngs:
    """Draw them as PNG too, for Word or on request."""
    input:
        unpack(plan.inputs(steps.draw_pngs)),
    output:
        **steps.draw_pngs.outputs,
    log:
        steps.draw_pngs.log,
    group:
        "analysis"
    resources:
        **plan.resources,
    priority: steps.draw_pngs.priority
    run:
        jobs.run(steps.draw_pngs, input, output, log, workflow.cores)


rule save_pngs:
    """Save the PNG files."""
    input:
        unpack(plan.inputs(steps.save_pngs)),
    output:
        **steps.save_pngs.outputs,
    log:
        steps.save_pngs.log,
    group:
        "analysis"
    resources:
        **plan.resources,
    priority: steps.save_pngs.priority
    run:
        jobs.run(steps.save_pngs, input, output, log, workflow.cores)


rule render_html:
    """Render the page with Quarto, while the figures are drawn."""
    input:
        unpack(plan.inputs(steps.render_html)),
    output:
        **steps.render_html.outputs,
    log:
        steps.render_html.log,
    group:
        "analysis"
    resources:
        **plan.resources,
        presses=1,
    priority: steps.render_html.priority
    run:
        jobs.run(steps.render_html, input, output, log, workflow.cores)


rule embed_figures:
    """Put the figures into the page."""
    input:
        unpack(plan.inputs(steps.embed_figures)),
    output:
        **steps.embed_figures.outputs,
    log:
        steps.embed_figures.log,
    group:
        "analysis"
    resources:
        **plan.resources,
    priority: steps.embed_figures.priority
    run:
        jobs.run(steps.embed_figures, input, output, log, workflow.cores)


rule render_pdf:
    """Render the PDF with Quarto and Typst."""
    input:
        unpack(plan.inputs(steps.render_pdf)),
    output:
        **steps.render_pdf.outputs,
    log:
        steps.render_pdf.log,
    group:
        "analysis"
    resources:
        **plan.resources,
    priority: steps.render_pdf.priority
    run:
        jobs.run(steps.render_pdf, input, output, log, workflow.cores)


rule render_docx:
    """Render the Word file with Quarto."""
    input:
        unpack(plan.inputs(steps.render_docx)),
    output:
        **steps.render_docx.outputs,
    log:
        steps.render_docx.log,
    group:
        "analysis"
    resources:
        **plan.resources,
    priority: steps.render_docx.priority
    run:
        jobs.run(steps.render_docx, input, output, log, workflow.cores)
