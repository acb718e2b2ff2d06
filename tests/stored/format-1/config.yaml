# Every key of the first released configuration. Later releases must read it unchanged.
analyses:
  everything:
    data: data/penguins.csv
    formula: body_mass_g ~ flipper_length_mm + sex
    title: Every key
    where: year >= 2008
    reference: {sex: male}
    weights: bill_depth_mm
    cluster: island
    time: year
    hac_lags: 2
    std_errors: hc1
    confidence: 0.9
    compare: {simple: body_mass_g ~ sex}
    predict: data/penguins.csv
    read:
      encoding: utf-8
      sheet: "2024"
      separator: ","
      decimal: "."
      header_row: 1
      first_data_row: 3
      missing: ["-200"]
      level_case: keep
      date_order: day-first
      totals: keep
    descent:
      optimizer: adam
      learning_rate: auto
      batch_size: 16
      scale: true
      start: zeros
      seed: 1
      max_steps: 5000
      tolerance: 0.01
