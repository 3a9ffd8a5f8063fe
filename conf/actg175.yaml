# An HIV trial (Hammer et al. 1996) against three synthetic versions of it (Guillaudeux et al. 2023).
# One row a patient, with the week in the column names. The synthetic files have no id.
real: ${FIDSPARK_PUBLIC_DATA}/pair_actg175/aids_original_data.csv
synthetic:
  ctgan: ${FIDSPARK_PUBLIC_DATA}/pair_actg175/aids_CTGAN_base_2.csv
  synthpop: ${FIDSPARK_PUBLIC_DATA}/pair_actg175/aids_synthpop_base.csv
  avatar: ${FIDSPARK_PUBLIC_DATA}/pair_actg175/aids_avatarized_base_k20_nf5.csv
patient: pidnum
time: {step: 1}
missing: [NA]
variables:
  cd4: {columns: {0: cd40, 20: cd420, 96: cd496}, unit: cells/mm3}
  cd8: {columns: {0: cd80, 20: cd820}, unit: cells/mm3}
covariates:
  arms:
  gender:
  age: {bins: [30, 40]}
