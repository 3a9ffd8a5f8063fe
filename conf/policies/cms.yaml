# No count of 1 to 10, shown or derivable. CMS asks for no rounding; here it blurs differences between steps.
title: CMS cell size suppression
threshold: 11  # the smallest count of patients that is shown
round_to: 5
zeros: true  # whether a count of 0 is shown
dominance: 0.9  # a sum is suppressed when two patients hold this share of it
