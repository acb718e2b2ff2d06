"""From a design to a fit: statsmodels, the two direct routes, and the covariances."""
