"""What the kinds of standard error are called."""

ERRORS = {
    "classical": "classical",
    **{f"hc{number}": f"robust (HC{number})" for number in range(4)},
    "cluster": "cluster-robust (CR1)",
    "cr2": "cluster-robust (CR2)",
    "hac": "Newey-West",
    "ewc": "time-robust (EWC)",
}
