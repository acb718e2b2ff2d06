# All rules share one process, so the libraries are imported once.
force-use-threads: true
# The default limit idles for up to a second at exit.
max-jobs-per-timespan: 100/0s
scheduler: greedy
keep-going: true
# leastwise holds its own lock, which the system frees even after kill -9.
nolock: true
rerun-incomplete: true
