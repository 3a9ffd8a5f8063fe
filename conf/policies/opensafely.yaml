# No count of 7 or fewer, counts rounded to 5, and rates from the rounded counts.
title: OpenSAFELY
threshold: 8  # the smallest count of patients that is shown
round_to: 5
zeros: false  # whether a count of 0 is shown
dominance: 0.9  # a sum is suppressed when two patients hold this share of it
