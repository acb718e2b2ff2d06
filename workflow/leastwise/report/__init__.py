"""Pages, figures and exports. Nothing here computes a statistic."""
