# Each analysis is one job, with the memory and time that its rules estimate from the data's size.
executor: slurm
jobs: 100
latency-wait: 60
# Each retry doubles the memory and the time.
retries: 1
