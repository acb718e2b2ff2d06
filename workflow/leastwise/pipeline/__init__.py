"""What the Snakemake rules call: the plan, the steps and their files."""
