# One limit on crack width. Copy this file, and put in the limit of your own code or contract.
title: Crack width limit of 0.3 mm
classes:
  crack:
    measure: width_max
    unit: mm
    grades:
      - {grade: within limit, up_to: 0.3}
      - {grade: over limit}
