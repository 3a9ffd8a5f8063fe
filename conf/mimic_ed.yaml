# The protocol of Budu et al. 2024 on the open demo of its source, MIMIC-IV-ED (Johnson et al.; PhysioNet, ODbL):
# same-day visits combined, the first ten kept, values scaled by the paper's ranges, against its random baseline.
# The demo has 54 patients with very few visits, so this shows the protocol; physionet_protocol.yaml shows its result.
real:
  events: ${FIDSPARK_PUBLIC_DATA}/mimic_iv_ed_demo/vitalsign.csv.gz
  patients: ${FIDSPARK_PUBLIC_DATA}/mimic_iv_ed_demo/edstays.csv.gz
baselines: [random]
patient: subject_id
time: {column: charttime, step: visit, max_steps: 10}
variables:
  heartrate: {range: [40, 140], unit: bpm}
  sbp: {range: [90, 200], unit: mmHg}
  dbp: {range: [60, 200], unit: mmHg}
  o2sat: {range: [75, 120], unit: "%"}
  resprate: {range: [9, 40], unit: /min}
covariates: [gender]
min_patients: 5
entropy: {m: 2, r: 0.3}
dtw:
  sample: all
  cost: absolute
  cohorts:
    high blood pressure: {variable: sbp, above: 140, consecutive: 2}
