# No count under 20, shown or derivable. The rounding is ours; it blurs differences between steps.
title: N3C
threshold: 20  # the smallest count of patients that is shown
round_to: 10
zeros: true  # whether a count of 0 is shown
dominance: 0.9  # a sum is suppressed when two patients hold this share of it
