# Edit this, and pass it back with --vocabulary. Delete a column to leave it out.
# A word [a, b, c, d] starts to fit at a, fits fully from b to c, and ends at d.
format: 1
score:
  confidence:
    name: confidence
    words:
      low: [-.inf, -.inf, 0.5, 0.5]
      high: [0.5, 0.5, .inf, .inf]
columns:
  heading:
    name: heading
    unit: °
    period: 360
    words:
      near 0°: [-60, -30, 30, 60]
      near 90°: [30, 60, 120, 150]
      near 180°: [120, 150, 210, 240]
      near 270°: [210, 240, 300, 330]
  range_m:
    name: range
    unit: m
    missing: [-999]
    words:
      low: [-.inf, -.inf, 30.2, 37.9]
      medium: [30.2, 37.9, 57.1, 65.5]
      high: [57.1, 65.5, .inf, .inf]
  weather:
    name: weather
    categories:
      '007': ['007']
      fog: [fog]
      sun: [sun]
      é: [é]
