# No count of 1 to 20, shown or derivable; confirm this with the program. The rounding is ours.
title: All of Us
threshold: 21  # the smallest count of patients that is shown
round_to: 10
zeros: true  # whether a count of 0 is shown
dominance: 0.9  # a sum is suppressed when two patients hold this share of it
