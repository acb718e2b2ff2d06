# The examples. data/README.md credits their data, and docs/configuration.md lists every key.
analyses:
  three-days:
    title: Three days of ice-cream sales
    data: data/three-days.csv
    formula: sales ~ temperature
    # Small plain steps, so that the descent can be watched.
    descent: {optimizer: plain, start: zeros, learning_rate: 0.2}
  icecream:
    title: Ice cream and the weather (Hildreth and Lu, 1960)
    data: data/icecream.csv
    formula: cons ~ temp + income + price
    time: period
    compare:
      weather-only: cons ~ temp
  penguins:
    title: Body mass of the Palmer penguins (Gorman and Palmer Station LTER)
    data: data/penguins.csv
    formula: body_mass_g ~ flipper_length_mm + species + sex
    labels:
      body_mass_g: {label: body mass, unit: g}
      flipper_length_mm: {label: flipper length, unit: mm}
  wells:
    title: Who switched from an unsafe well (Gelman and Hill, 2007)
    data: data/wells.csv
    formula: switch ~ distance + log(arsenic) + education
    family: binomial
    labels:
      distance: {label: distance to a safe well, unit: m}
      education: {unit: years}
