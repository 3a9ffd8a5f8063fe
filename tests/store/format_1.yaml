# The tables of a run folder in format 1, by column type. Stored runs have these, so this file never changes.
datasets:
  text: [dataset, role, verdict, summary]
  integer: [patients, rank]
  boolean: [copies, recommended]
  real: [groupings, dynamics, predictability, direction, series]
variables:
  text: [variable, kind, parent, unit]
  boolean: [carry]
  real: [low, high, sd]
covariates:
  text: [covariate]
  texts: [crosses]
levels:
  text: [dataset, covariate, level]
  integer: [patients]
scores:
  text: [dataset, metric, variable, covariate, level, note]
  real: [value, reference, noise_low, noise_high, distance]
  integer: [n_real, n_dataset]
  boolean: [blind]
findings:
  text: [dataset, check, variable, covariate, level, verdict, summary, claim, measure, partner]
  real: [effect, tolerance, p_adjusted, effect_low, effect_high, real_value, dataset_value, z]
  integer: [first_step, last_step, n_real, n_dataset, cause]
  boolean: [headline]
changes:
  text: [dataset, check, variable, covariate, level, change, summary]
  real: [effect, previous_effect]
series:
  text: [dataset, variable, covariate, level, time]
  integer: [step, patients, nonzero]
  real: [value, sd, dominance]
distributions:
  text: [dataset, metric, variable, covariate, level]
  real: [low, high]
  integer: [patients]
dtw:
  text: [dataset, variable, cohort, real_patient, patient]
  real: [distance]
silhouettes:
  text: [variable]
  integer: [k, patients]
  real: [silhouette]
  boolean: [chosen]
clusters:
  text: [dataset, variable]
  integer: [cluster, n_real, n_dataset]
  real: [real_share, dataset_share, share_sd, share_min, share_max]
  reals: [centre]
quality:
  text: [dataset, column, problem]
  integer: [count, patients]
