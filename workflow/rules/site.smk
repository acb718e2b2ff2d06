localrules:
    refuse,
    compare_files,
    index,


rule refuse:
    """Fail one analysis for a mistake in its settings, or for a file in the way of its outputs."""
    input:
        unpack(plan.refusal_inputs),
    output:
        files.ACCEPTED,
    log:
        files.log("refuse"),
    wildcard_constraints:
        name=files.any_of(plan.faults),
    retries: 0
    run:
        jobs.logged(jobs.refuse, input, log)


rule compare_files:
    """Compare each coefficient across the files of a pattern, or the levels of `by`."""
    input:
        unpack(plan.collection_inputs),
    output:
        files.REPORT,
        files.ACROSS,
    log:
        files.log("compare_files"),
    wildcard_constraints:
        name=files.any_of(plan.collections),
    run:
        jobs.logged(site.write_collection, input, log)


rule index:
    """List the analyses."""
    input:
        unpack(plan.index_inputs),
    output:
        files.INDEX,
        files.INDEX_DONE,
    log:
        files.log("index", files.SITE),
    run:
        jobs.logged(site.finish_index, input, log)
