# No count under 10, and counts rounded to 5. Confirm these with your secure data environment.
title: NHS England Secure Data Environment
threshold: 10  # the smallest count of patients that is shown
round_to: 5
zeros: true  # whether a count of 0 is shown
dominance: 0.9  # a sum is suppressed when two patients hold this share of it
